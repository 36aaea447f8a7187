#pragma once

#include "core/protocol/result.h"

#include <unordered_map>

namespace rafter {

// Finds the time that a measured case is held against: the quickest clean one of the same shape on
// the same device under the same conditions, whoever's kernel it is. The order of a run's results
// has no bearing on it.
class Baselines {
public:
    // A provider's time replaces the one that it had in an earlier run.
    void add(const Run& run);

    // Of `baseline`, for the result `own` of `run`. A layer's own time comes before that of another
    // layer of its shape. Another run's counts only if the machine was as fast. May be null.
    std::shared_ptr<const Result> find(const Workload& baseline, const Result& own,
                                       const RunInfo& run);

private:
    struct Held {
        std::shared_ptr<const Result> result;
        int runNumber = 0;
    };
    struct Case {
        std::map<std::pair<std::string, std::string>, Held> times; // by name and provider
        std::map<std::string, int> lastWrongRun;                   // by provider

        std::map<std::int64_t, std::shared_ptr<const Result>> quickestOfRun; // by its id

        // Worked out on first use.
        std::map<std::string, std::shared_ptr<const Result>> quickestOfName;
        std::shared_ptr<const Result> quickest;

        void rank();
    };

    std::unordered_map<std::string, Case> m_cases;
    int m_runCount = 0;
};

} // namespace rafter
