#pragma once

#include "core/protocol/result.h"

#include <unordered_map>

namespace rafter {

// Finds the baseline time for a measured case: the fastest undisturbed time of the same shape, on
// the same device and under the same conditions, from any provider. The order of a run's results
// does not matter.
class Baselines {
public:
    // A provider's time replaces the one that it had in an earlier run.
    void add(const Run& run);

    // The time of `baseline` to compare with the result `own` of `run`. The same layer's time is
    // preferred to that of another layer of the same shape. Another run's time counts only if the
    // machine ran at the same speed then. May be null.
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
