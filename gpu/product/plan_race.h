#pragma once

#include "gpu/product/libraries.h"
#include "gpu/runtime/attempts.h"

#include <functional>

namespace rafter::gpu {

// The plans of one pass, and which of them is the fastest that has not been refused or found wrong.
class PlanRace {
public:
    struct Entrant {
        PassPlan plan;
        std::unique_ptr<Product> product;
        std::optional<double> seconds; // of the whole pass, with the product's present kernel
        int wrongKernels = 0;
        bool isOut = false;
    };

    // Sets a plan up and times it. Throws if the library will not run it.
    using Trial = std::function<double(const PassPlan& plan, Product& product, double bestSeconds)>;

    // If `trial` is empty, nothing is timed or tuned, and the first plan that runs is the leader.
    PlanRace(Libraries& libraries, const Workload& workload, std::vector<PassPlan> plans,
             Trial trial);

    // Returns the fastest plan that is still in, first timing any that are untimed (unless only one
    // is left). If none is left, it returns null if one gave a wrong result, and otherwise throws
    // as Attempts::giveUp() does.
    Entrant* leader();
    // Runs `action` for the leading plan, and eliminates that plan if it throws.
    bool attempt(const std::function<void()>& action);
    // Call this when the leader's kernel gave a wrong result. The plan moves on to its next kernel,
    // or is eliminated if it has none.
    void dropLeadersKernel(const std::string& kernel, const std::string& mismatch);

    // ", fastest of 3 plans", or nothing.
    std::string standing() const;
    std::vector<std::string> warnings() const;
    int faultyKernels() const { return m_wrongKernels + (m_attempts.faulted() ? 1 : 0); }
    const std::string& firstMismatch() const { return m_firstMismatch; }
    void throwAnyFault() const;

private:
    bool attempt(Entrant& entrant, const std::function<void()>& action);
    std::string prefix() const;

    Libraries& m_libraries;
    const Workload& m_workload;
    Trial m_trial;
    std::vector<Entrant> m_entrants;
    Entrant* m_leader = nullptr;
    Attempts m_attempts;
    std::string m_firstMismatch;
    std::string m_firstWrongKernel;
    int m_wrongKernels = 0;
};

} // namespace rafter::gpu
