#include "gpu/runtime/attempts.h"

#include "core/base/error.h"
#include "core/worker/backend.h"

namespace rafter::gpu {

Attempts::Outcome Attempts::attempt(const std::function<void()>& action) {
    try {
        action();
        return Outcome::Worked;
    } catch (const DeviceLost&) {
        throw;
    } catch (const Unsupported& refusal) {
        if (m_reason.empty())
            m_reason = refusal.what();
        return Outcome::Refused;
    } catch (const std::runtime_error& fault) {
        if (!m_faulted)
            m_reason = fault.what();
        m_faulted = true;
        return Outcome::Faulted;
    }
}

void Attempts::giveUp(const std::string& prefix) const {
    if (m_faulted)
        throw std::runtime_error(prefix + m_reason);
    throw Unsupported(prefix + m_reason);
}

} // namespace rafter::gpu
