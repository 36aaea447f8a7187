#include "app/gui/document/document.h"

#include "app/gui/common/text.h"

#include <algorithm>
#include <utility>

namespace rafter::gui {

class Document::Command : public QUndoCommand {
public:
    Command(Document& document, const QString& text, std::shared_ptr<Edit> step, int gesture)
        : QUndoCommand(text), m_document(document), m_steps{std::move(step)}, m_gesture(gesture) {}

    int id() const override { return m_gesture; }
    bool isOnly(const Edit& step) const { return m_steps.size() == 1 && m_steps[0].get() == &step; }

    bool mergeWith(const QUndoCommand* other) override {
        m_steps.push_back(static_cast<const Command*>(other)->m_steps.front());
        return true;
    }

    void redo() override {
        if (std::exchange(m_pushed, true)) // the first time, edit() has done it
            m_document.change(
                [steps = m_steps](Session& session) { replayEdits(session, steps, true); });
    }

    void undo() override {
        m_document.change(
            [steps = m_steps](Session& session) { replayEdits(session, steps, false); });
    }

private:
    Document& m_document;
    std::vector<std::shared_ptr<Edit>> m_steps;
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
    edit("Add " + counted(workloads->size(), "Workload"), addingWorkloads(workloads, repeats),
         added);
}

void Document::rewriteEntries(const QString& text, EntryIds ids, Rewrite rewrite, int gesture) {
    if (!ids.empty())
        edit(text, rewritingEntries(std::move(ids), std::move(rewrite)), {}, gesture);
}

void Document::showDevices(std::vector<Device> devices) {
    edit("Change Devices", showingDevices(std::move(devices)));
}

void Document::edit(const QString& text, EditRequest request, const Added& added, int gesture) {
    const auto step = std::make_shared<Edit>();
    const auto newIds = std::make_shared<std::vector<std::int64_t>>();
    m_undoStack.push(new Command(*this, text, step, gesture));
    const auto perform = [step, newIds, request = std::move(request)](Session& session) {
        *step = makeEdit(session, request);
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
