#pragma once

#include "core/analysis/row.h"

// Two sets of measurements of the same cases, judged against their noise.
namespace rafter {

enum class Change { Same, Faster, Slower, Broken, OnlyBefore, OnlyAfter, Inconclusive };
template <>
inline const Names enumNames<Change> = {"same",        "faster",     "slower",      "broken",
                                        "only-before", "only-after", "inconclusive"};

struct Difference {
    Workload workload;
    std::string deviceId;
    std::optional<double> beforeSeconds;
    std::optional<double> afterSeconds;
    std::optional<double> relativeChange; // of the time: 0.05 is 5% slower
    double noise = 0;                     // the largest relative change that counts as Same
    Change change = Change::Same;
    bool unfinished = false; // the later side lists the case but never ran it
    std::string beforeProvider;
    std::string afterProvider;
    // The relative change in time that the machine's own speed explains, according to the probe
    // loops that ran with both timings.
    std::optional<double> machineChange;
    std::string reason; // why it is broken or inconclusive

    // The change that the machine does not account for.
    double ownChange() const;
};

struct Comparison {
    std::vector<Difference> differences;
    std::vector<std::string> warnings; // conditions that differ, and times that are in doubt

    std::size_t count(Change change) const;
    bool hasCommonCase() const; // a case that both sides timed, or that broke
};

// Rows without a result are left out.
Comparison compareRows(const std::vector<Row>& before, const std::vector<Row>& after);

} // namespace rafter
