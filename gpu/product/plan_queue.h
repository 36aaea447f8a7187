#pragma once

#include "gpu/product/libraries.h"
#include "gpu/runtime/attempts.h"

#include <fmt/format.h>

namespace rafter::gpu {

// The plans of one pass that no library has refused yet.
class PlanQueue {
public:
    explicit PlanQueue(std::vector<PassPlan> plans) : m_plans(std::move(plans)) {}

    const PassPlan& current() const { return m_plans[m_next]; }

    // If the library does not do it for the current plan, moves on to the next, or throws if none
    // is left.
    bool attempt(const std::function<void()>& action) {
        if (m_attempts.attempt(action) == Attempts::Outcome::Worked)
            return true;
        if (m_next + 1 == m_plans.size())
            m_attempts.giveUp(prefix());
        ++m_next;
        return false;
    }

    std::unique_ptr<Product> makeProduct(Libraries& libraries, Buffers& buffers,
                                         const Workload& workload) {
        std::unique_ptr<Product> product;
        while (!product)
            attempt([&] { product = libraries.makeProduct(buffers, workload, current()); });
        return product;
    }

    void throwAnyFault() const {
        if (m_attempts.faulted())
            m_attempts.giveUp(prefix());
    }

    // Empty for a first choice without a caveat.
    std::string warning() const {
        const std::string& caveat = current().caveat;
        if (m_next == 0)
            return caveat;
        return fmt::format("{}{}A better plan {}: {}{}.", caveat, caveat.empty() ? "" : " ",
                           m_attempts.faulted() ? "failed" : "was refused", prefix(),
                           m_attempts.reason());
    }

private:
    std::string prefix() const {
        return current().pass == Pass::Inference ? "" : "for " + nameOf(current().pass) + ", ";
    }

    std::vector<PassPlan> m_plans;
    std::size_t m_next = 0;
    Attempts m_attempts;
};

} // namespace rafter::gpu
