#pragma once

#include "core/workload/words.h"

#include <array>
#include <unordered_map>

namespace rafter {

// A value for each layer, where a layer without one takes that of the same work under another name.
template <typename Value>
class LayerMap {
public:
    // The layer's own value, and the one that others of its shape take.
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
