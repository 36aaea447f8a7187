#pragma once

#include "core/workload/words.h"

#include <array>
#include <unordered_map>

namespace rafter {

// Maps layers to values. A layer without a value of its own gets that of the same workload under
// another name.
template <typename Value>
class LayerMap {
public:
    // The two places for a layer's value: under its own name, and as the fallback for its shape.
    std::array<Value*, 2> slotsOf(const Workload& workload) {
        const std::string key = caseKey(workload);
        return {&m_values[ownKey(key, workload)], &m_values[key]};
    }

    const Value* find(const Workload& workload) const {
        if (m_values.empty())
            return nullptr;
        const std::string key = caseKey(workload);
        auto found = m_values.find(ownKey(key, workload));
        if (found == m_values.end())
            found = m_values.find(key);
        return found == m_values.end() ? nullptr : &found->second;
    }

private:
    static std::string ownKey(const std::string& key, const Workload& workload) {
        return key + '\n' + workload.name;
    }

    std::unordered_map<std::string, Value> m_values;
};

} // namespace rafter
