#pragma once

#include "core/network/shape_list.h"
#include "core/protocol/measurements.h"
#include "core/service/context.h"
#include "core/session/entry_patch.h"

namespace rafter {

// Changes of a session that can be undone. Measurements are never undone.

struct Edit {
    EntryPatch patch;
    SessionChange redo; // for what is not an entry
    SessionChange undo;
    std::string example;      // the example that the session held before the edit, if any
    std::size_t runCount = 0; // before the edit
};

// Builds an edit from the session as it is when the edit runs, not when it was requested.
using EditRequest = std::function<Edit(const Session& session)>;

EditRequest addingWorkloads(std::shared_ptr<const std::vector<Workload>> workloads,
                            Repeats repeats);
EditRequest addingModel(std::shared_ptr<const ShapeList> model);
// Undoing it takes its runs out of the session again.
EditRequest addingImport(std::shared_ptr<const Measurements> imported);
EditRequest rewritingEntries(EntryIds ids, Rewrite rewrite);
EditRequest showingDevices(std::vector<Device> devices);
// Gives an import the device that it was timed on, and shows that device.
EditRequest assigningDevice(std::int64_t runId, Device device);
// Reads a decoder's layers again, split over `devices`, and with a new `context` unless that is 0.
EditRequest splittingModel(std::string name, std::int64_t devices, std::int64_t context);
EditRequest changingSetting(std::string key, std::string value);

Edit makeEdit(Session& session, const EditRequest& request);
// Redoes or undoes edits. Several edits form one gesture, such as a drag, and may then change only
// entries.
void replayEdits(Session& session, std::vector<std::shared_ptr<Edit>> edits, bool forward);

} // namespace rafter
