#include "core/service/edits.h"

#include "core/base/text.h"
#include "core/io/read/shapes.h"
#include "core/service/sessions.h"
#include "core/session/imports.h"
#include "core/session/model_record.h"
#include "core/session/session.h"
#include "core/workload/variant.h"
#include "core/workload/words.h"

#include <algorithm>
#include <set>
#include <utility>

namespace rafter {
namespace {

std::string exampleHeldBy(const Session& session) {
    return session.isUntitled() ? session.data().setting(setting::example) : "";
}

EntryPatch additionTo(const Session& session, const std::vector<Workload>& workloads,
                      Repeats repeats) {
    // What is pasted was most likely copied from the example itself.
    return !exampleHeldBy(session).empty() && repeats == Repeats::Skip
               ? replaceAllPatch(session.data().entries, workloads)
               : appendPatch(session.data(), workloads, repeats);
}

SessionChange settingTo(const std::string& key, const std::string& value) {
    return [key, value](Session& session) { session.setSetting(key, value); };
}

// A device that was measured after an import stays shown when the import is undone.
Names withDevicesOfRuns(Names ids, const SessionData& session) {
    for (const Run& run : session.runs) {
        const std::string& id = run.info.deviceId;
        if (std::ranges::count(session.shownDeviceIds, id) > std::ranges::count(ids, id))
            ids.push_back(id);
    }
    return ids;
}

// The same steps and recipes. Each layer also keeps any other words that it was given.
ShapeList resplit(const ShapeList& old, std::int64_t devices, std::int64_t context) {
    Names tokens;
    Names sequences;
    std::map<std::string, std::map<std::string, Workload>> waysOfLayer;
    for (std::size_t index = 0; index < old.layers.size(); ++index) {
        const ModelLayer& layer = *old.layers[index];
        addOnce(tokens, std::to_string(layer.tokens));
        addOnce(sequences, std::to_string(layer.stepSizes ? layer.stepSizes->sequences : 1));
        waysOfLayer[old.workloads[index].name].emplace(variantLabel(old.workloads[index]),
                                                       old.workloads[index]);
    }
    if (tokens.empty() || old.decoderConfig.empty())
        throw InputError("Only a language model that was added from its config.json can be split.");
    std::vector<Word> words{{"tokens", joinText(tokens, ",")},
                            {"batch", joinText(sequences, ",")},
                            {"tp", std::to_string(devices)}};
    if (context > 0)
        words.push_back({"context", std::to_string(context)});
    ShapeList model = readShapes(Source::pasted(old.decoderConfig, old.name), words);
    const std::vector<Workload> shapes = std::exchange(model.workloads, {});
    const auto layers = std::exchange(model.layers, {});
    for (std::size_t index = 0; index < shapes.size(); ++index) {
        auto& ways = waysOfLayer[shapes[index].name];
        // What is new, as attention's products are with a context, runs unquantized in every
        // recipe.
        if (ways.empty())
            ways.emplace("", shapes[index]);
        for (auto [label, workload] : ways) {
            workload.shape = shapes[index].shape;
            workload.count = shapes[index].count;
            model.workloads.push_back(std::move(workload));
            model.layers.push_back(layers[index]);
        }
    }
    model.name = old.name;
    model.modelFolder = old.modelFolder;
    return model;
}

std::vector<Workload> distinct(std::vector<Workload> workloads) {
    std::set<std::string> seen;
    std::erase_if(workloads,
                  [&](const Workload& workload) { return !seen.insert(toWords(workload)).second; });
    return workloads;
}

} // namespace

EditRequest addingWorkloads(std::shared_ptr<const std::vector<Workload>> workloads,
                            Repeats repeats) {
    return [workloads = std::move(workloads), repeats](const Session& session) {
        return Edit{additionTo(session, *workloads, repeats)};
    };
}

EditRequest addingModel(std::shared_ptr<const ShapeList> model) {
    return [model = std::move(model)](const Session& before) {
        const std::string key = modelSetting(model->name);
        return Edit{additionTo(before, model->workloads, Repeats::Skip),
                    [model](Session& session) { recordModel(session, *model); },
                    settingTo(key, before.data().setting(key))};
    };
}

EditRequest addingImport(std::shared_ptr<const Measurements> imported) {
    struct Held {
        std::vector<std::int64_t> runIds;
        std::vector<Run> undone; // with any notes that the user wrote meanwhile
    };
    return
        [imported = std::move(imported), held = std::make_shared<Held>()](const Session& before) {
            const auto redo = [imported, held](Session& session) {
                if (!imported->devices.empty() || session.data().entries.empty())
                    dropDefaultDevices(session);
                held->runIds = addToSession(session, *imported);
                for (std::size_t index = 0; index < held->undone.size(); ++index)
                    session.setRunNotes(held->runIds[index], held->undone[index].info.notes);
            };
            const auto undo = [held, earlier = before.data().shownDeviceIds](Session& session) {
                held->undone = session.takeRuns(held->runIds);
                session.setShownDevices(withDevicesOfRuns(earlier, session.data()));
            };
            return Edit{additionTo(before, imported->workloads, Repeats::Skip), redo, undo};
        };
}

EditRequest rewritingEntries(EntryIds ids, Rewrite rewrite) {
    return [ids = std::move(ids), rewrite = std::move(rewrite)](const Session& session) {
        return Edit{rewritePatch(session.data().entries, ids, rewrite)};
    };
}

EditRequest showingDevices(std::vector<Device> devices) {
    return [devices = std::move(devices)](const Session& before) {
        const auto redo = [devices](Session& session) {
            std::vector<std::string> ids;
            for (const Device& device : devices) {
                session.putDevice(device);
                ids.push_back(device.id);
            }
            session.setShownDevices(ids);
            session.setSetting(setting::defaultDevices, "");
        };
        const auto undo =
            [held = before.data().devices, devices, ids = before.data().shownDeviceIds,
             wereDefault = before.data().setting(setting::defaultDevices)](Session& session) {
                for (const Device& device : devices) {
                    if (const Device* old = deviceWithId(held, device.id); old && *old != device)
                        session.putDevice(*old);
                }
                session.setShownDevices(ids);
                if (session.data().runs.empty())
                    session.setSetting(setting::defaultDevices, wereDefault);
            };
        return Edit{.redo = redo, .undo = undo};
    };
}

EditRequest assigningDevice(std::int64_t runId, Device device) {
    return [runId, device = std::move(device)](const Session& before) {
        const auto run = std::ranges::find(before.data().runs, runId,
                                           [](const Run& one) { return one.info.id; });
        if (run == before.data().runs.end() || run->info.kind != RunKind::Imported)
            throw InputError("Only an imported run can be given another device.");
        const auto redo = [runId, device](Session& session) {
            const Device* held = deviceWithId(session.data().devices, device.id);
            session.showDevice(held ? Device(*held) : device);
            session.setRunDevice(runId, device.id);
        };
        const auto undo = [runId, id = run->info.deviceId,
                           shown = before.data().shownDeviceIds](Session& session) {
            session.setRunDevice(runId, id);
            session.setShownDevices(shown);
        };
        return Edit{.redo = redo, .undo = undo};
    };
}

EditRequest splittingModel(std::string name, std::int64_t devices, std::int64_t context) {
    return [name = std::move(name), devices, context](const Session& before) {
        const SessionData& data = before.data();
        const auto model =
            std::make_shared<const ShapeList>(resplit(recordedModel(data, name), devices, context));
        EntryIds replaced;
        for (const auto& [entryId, layer] : recordedLayers(data, name))
            replaced.insert(entryId);
        // The first of the old layers gives way to all the new ones.
        bool isFirst = true;
        const Rewrite replace = [&](const Workload&) {
            return std::exchange(isFirst, false) ? distinct(model->workloads)
                                                 : std::vector<Workload>();
        };
        const std::string key = modelSetting(name);
        return Edit{rewritePatch(data.entries, replaced, replace),
                    [model](Session& session) { recordModel(session, *model); },
                    settingTo(key, data.setting(key))};
    };
}

EditRequest changingSetting(std::string key, std::string value) {
    return [key = std::move(key), value = std::move(value)](const Session& before) {
        return Edit{.redo = settingTo(key, value),
                    .undo = settingTo(key, before.data().setting(key))};
    };
}

Edit makeEdit(Session& session, const EditRequest& request) {
    const auto edit = std::make_shared<Edit>(request(session));
    edit->example = exampleHeldBy(session);
    edit->runCount = session.data().runs.size();
    replayEdits(session, {edit}, true);
    return std::move(*edit);
}

void replayEdits(Session& session, std::vector<std::shared_ptr<Edit>> edits, bool forward) {
    const Edit& first = *edits.front();
    if (!forward && first.undo)
        first.undo(session);
    if (!first.redo || !first.patch.isEmpty()) {
        if (!forward)
            std::ranges::reverse(edits);
        std::vector<Entry> entries = session.data().entries;
        for (const auto& edit : edits)
            forward ? edit->patch.apply(entries) : edit->patch.revert(entries);
        session.setEntries(std::move(entries));
        // Undoing all that was tried on the example leaves it the example again.
        const bool isAsBefore = !forward && session.data().runs.size() == first.runCount;
        session.setSetting(setting::example, isAsBefore ? first.example : "");
    }
    if (forward && first.redo)
        first.redo(session);
}

} // namespace rafter
