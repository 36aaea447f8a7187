#include "app/gui/document/document.h"

#include "app/gui/common/text.h"
#include "core/session/imports.h"
#include "core/session/model_record.h"

#include <algorithm>
#include <utility>

namespace rafter::gui {
namespace {

void clearFlag(Session& session, const std::string& key) {
    if (!settingOf(session.data(), key).empty())
        session.setSetting(key, "");
}

EntryPatch additionTo(const Session& session, const std::vector<Workload>& workloads,
                      Repeats repeats) {
    const std::vector<Entry>& entries = session.data().entries;
    // What is pasted was most likely copied from the example itself.
    return holdsExample(session) && repeats == Repeats::Skip
               ? replaceAllPatch(entries, workloads)
               : appendPatch(entries, workloads, repeats);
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

} // namespace

bool holdsExample(const Session& session) {
    return session.isUntitled() && !settingOf(session.data(), setting::example).empty();
}

void keepExample(Session& session) {
    clearFlag(session, setting::example);
}

bool hasUnsavedWork(const Snapshot& snapshot) {
    return snapshot.untitled && snapshot.setting(setting::example).empty() &&
           !(snapshot.data.entries.empty() && snapshot.data.runs.empty());
}

void dropDefaultDevices(Session& session) {
    if (!settingOf(session.data(), setting::defaultDevices).empty())
        session.setShownDevices({});
    clearFlag(session, setting::defaultDevices);
}

// Planned on the store's thread, against the session as it is by then.
struct Document::Step {
    EntryPatch patch;
    Change redo; // for what is not an entry
    Change undo;
    std::string example;      // that the session was before it, if any
    std::size_t runCount = 0; // before it
};

class Document::Command : public QUndoCommand {
public:
    Command(Document& document, const QString& text, std::shared_ptr<Step> step, int gesture)
        : QUndoCommand(text), m_document(document), m_steps{std::move(step)}, m_gesture(gesture) {}

    int id() const override { return m_gesture; }
    bool isOnly(const Step& step) const { return m_steps.size() == 1 && m_steps[0].get() == &step; }

    bool mergeWith(const QUndoCommand* other) override {
        m_steps.push_back(static_cast<const Command*>(other)->m_steps.front());
        return true;
    }

    void redo() override {
        if (std::exchange(m_pushed, true)) // the first time, edit() has done it
            m_document.change([steps = m_steps](Session& session) { play(session, steps, true); });
    }

    void undo() override {
        m_document.change([steps = m_steps](Session& session) { play(session, steps, false); });
    }

    static void play(Session& session, const std::vector<std::shared_ptr<Step>>& steps,
                     bool forward) {
        const Step& first = *steps.front();
        if (!forward && first.undo)
            first.undo(session);
        if (!first.redo || !first.patch.isEmpty())
            patchEntries(session, steps, forward);
        if (forward && first.redo)
            first.redo(session);
    }

private:
    static void patchEntries(Session& session, std::vector<std::shared_ptr<Step>> steps,
                             bool forward) {
        if (!forward)
            std::ranges::reverse(steps);
        std::vector<Entry> entries = session.data().entries;
        for (const auto& step : steps) {
            if (forward)
                step->patch.apply(entries);
            else
                step->patch.revert(entries);
        }
        session.setEntries(std::move(entries));
        // Undoing all that was tried on the example leaves it the example again.
        const Step& last = *steps.back();
        if (!forward && !last.example.empty() && session.data().runs.size() == last.runCount)
            session.setSetting(setting::example, last.example);
        else
            keepExample(session);
    }

    Document& m_document;
    std::vector<std::shared_ptr<Step>> m_steps;
    int m_gesture;
    bool m_pushed = false;
};

Document::Document() {
    connect(this, &SessionStore::changed, this, [this] {
        if (std::exchange(m_shownGeneration, snapshot()->generation) == snapshot()->generation)
            return;
        m_undoStack.clear();
        emit opened();
    });
}

const Entry* Document::entry(std::int64_t id) const {
    const std::vector<Entry>& entries = snapshot()->data.entries;
    const auto found = std::ranges::find(entries, id, &Entry::id);
    return found == entries.end() ? nullptr : &*found;
}

void Document::addWorkloads(const SharedWorkloads& workloads, Repeats repeats, const Added& added) {
    const auto plan = [workloads, repeats](const Session& session) {
        return Step{additionTo(session, *workloads, repeats)};
    };
    edit("Add " + counted(workloads->size(), "Workload"), plan, -1, added);
}

void Document::addModel(const std::shared_ptr<const ShapeList>& model, const std::string& name,
                        const Added& added) {
    const auto plan = [model, name](const Session& before) {
        const std::string key = modelSetting(name);
        return Step{additionTo(before, model->workloads, Repeats::Skip),
                    [model, name](Session& session) { recordModel(session, name, *model); },
                    [key, earlier = settingOf(before.data(), key)](Session& session) {
                        session.setSetting(key, earlier);
                    }};
    };
    edit("Add " + counted(model->workloads.size(), "Workload"), plan, -1, added);
}

void Document::addImport(const std::shared_ptr<const Measurements>& imported, const Added& added) {
    struct Held {
        std::vector<std::int64_t> runIds;
        std::vector<Run> undone; // with any notes that the user wrote meanwhile
    };
    const auto held = std::make_shared<Held>();
    const auto redo = [imported, held](Session& session) {
        if (!imported->devices.empty() || session.data().entries.empty())
            dropDefaultDevices(session);
        held->runIds = addToSession(session, *imported);
        for (std::size_t index = 0; index < held->undone.size(); ++index)
            session.setRunNotes(held->runIds[index], held->undone[index].info.notes);
    };
    const auto plan = [imported, held, redo](const Session& before) {
        const auto undo = [held, earlier = before.data().shownDeviceIds](Session& session) {
            held->undone = session.takeRuns(held->runIds);
            session.setShownDevices(withDevicesOfRuns(earlier, session.data()));
        };
        return Step{additionTo(before, imported->workloads, Repeats::Skip), redo, undo};
    };
    edit("Import", plan, -1, added);
}

void Document::rewriteEntries(const QString& text, EntryIds ids, Rewrite rewrite, int gesture) {
    if (ids.empty())
        return;
    edit(
        text,
        [ids = std::move(ids), rewrite = std::move(rewrite)](const Session& session) {
            return Step{rewritePatch(session.data().entries, ids, rewrite)};
        },
        gesture);
}

void Document::showDevices(std::vector<Device> devices) {
    edit("Change Devices", [devices = std::move(devices)](const Session& before) {
        const auto redo = [devices](Session& session) {
            std::vector<std::string> ids;
            for (const Device& device : devices) {
                session.putDevice(device);
                ids.push_back(device.id);
            }
            session.setShownDevices(ids);
            clearFlag(session, setting::defaultDevices);
        };
        std::vector<Device> replaced;
        for (const Device& device : devices) {
            if (const Device* old = deviceWithId(before.data().devices, device.id);
                old && *old != device)
                replaced.push_back(*old);
        }
        const auto undo =
            [replaced, ids = before.data().shownDeviceIds,
             wereDefault = settingOf(before.data(), setting::defaultDevices)](Session& session) {
                for (const Device& device : replaced)
                    session.putDevice(device);
                session.setShownDevices(ids);
                if (!wereDefault.empty() && session.data().runs.empty())
                    session.setSetting(setting::defaultDevices, wereDefault);
            };
        return Step{.redo = redo, .undo = undo};
    });
}

void Document::setSetting(const QString& text, const std::string& key, const std::string& value) {
    edit(text, [key, value](const Session& before) {
        const auto setTo = [&key](const std::string& chosen) -> Change {
            return [key, chosen](Session& session) { session.setSetting(key, chosen); };
        };
        return Step{.redo = setTo(value), .undo = setTo(settingOf(before.data(), key))};
    });
}

void Document::edit(const QString& text, std::function<Step(Session&)> plan, int gesture,
                    const Added& added) {
    const auto step = std::make_shared<Step>();
    const auto newIds = std::make_shared<std::vector<std::int64_t>>();
    m_undoStack.push(new Command(*this, text, step, gesture));
    const auto perform = [step, newIds, plan = std::move(plan)](Session& session) {
        *step = plan(session);
        step->example = holdsExample(session) ? settingOf(session.data(), setting::example) : "";
        step->runCount = session.data().runs.size();
        Command::play(session, {step}, true);
        *newIds = step->patch.newIds();
    };
    change(perform, [this, step, newIds, added](const QString& error) {
        const auto* last =
            static_cast<const Command*>(m_undoStack.command(m_undoStack.index() - 1));
        const bool changedNothing = !error.isEmpty() || (added && newIds->empty() && !step->redo);
        if (changedNothing && last && last->isOnly(*step)) {
            const_cast<Command*>(last)->setObsolete(true);
            m_undoStack.undo(); // drops an obsolete command without running it
        }
        if (!error.isEmpty())
            return emit failed(error);
        if (!newIds->empty())
            emit entriesAdded(*newIds);
        if (added)
            added(newIds->size());
    });
}

} // namespace rafter::gui
