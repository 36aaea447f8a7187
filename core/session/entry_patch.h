#pragma once

#include "core/protocol/session_data.h"

#include <functional>
#include <unordered_set>

// An edit of the list of workloads, small enough to keep for undo.
namespace rafter {

using EntryIds = std::unordered_set<std::int64_t>;

// Gives the workloads that replace one. An empty list removes it; otherwise the first keeps its id.
using Rewrite = std::function<std::vector<Workload>(const Workload& workload)>;

struct PlacedEntry {
    std::size_t index = 0;
    Entry entry;
};

// Both lists ascend: `removed` by index before the edit, `inserted` by index after it.
struct EntryPatch {
    std::vector<PlacedEntry> removed;
    std::vector<PlacedEntry> inserted;

    bool isEmpty() const { return removed.empty() && inserted.empty(); }
    void apply(std::vector<Entry>& entries) const;
    void revert(std::vector<Entry>& entries) const;
    std::vector<std::int64_t> newIds() const;
};

// For workloads that the list already holds.
enum class Repeats { Keep, Skip };

EntryPatch appendPatch(const SessionData& session, const std::vector<Workload>& workloads,
                       Repeats repeats);
EntryPatch replaceAllPatch(const std::vector<Entry>& entries,
                           const std::vector<Workload>& workloads);
EntryPatch rewritePatch(const std::vector<Entry>& entries, const EntryIds& ids,
                        const Rewrite& rewrite);

} // namespace rafter
