#pragma once

#include "app/gui/common/word_edit.h"
#include "app/gui/document/session_store.h"
#include "core/service/edits.h"

#include <QUndoStack>

namespace rafter::gui {

// The open session, and the edits of it that can be undone. Measurements are never undone.
class Document : public SessionStore {
    Q_OBJECT

public:
    using Added = std::function<void(std::size_t count)>;

    Document();

    QUndoStack& undoStack() { return m_undoStack; }
    const Entry* entry(std::int64_t id) const;

    void addWorkloads(const SharedWorkloads& workloads, Repeats repeats, const Added& added = {});
    // Consecutive edits with the same `gesture`, unless it is -1, are undone as one.
    void rewriteEntries(const QString& text, EntryIds ids, Rewrite rewrite, int gesture = -1);

    void showDevices(std::vector<Device> devices);
    void edit(const QString& text, EditRequest request, const Added& added = {}, int gesture = -1);

signals:
    void opened(); // a different session has been opened
    void entriesAdded(const std::vector<std::int64_t>& ids);

private:
    class Command;

    int m_shownGeneration = 0;
    QUndoStack m_undoStack;
};

} // namespace rafter::gui
