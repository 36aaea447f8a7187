#pragma once

#include "app/gui/common/word_edit.h"
#include "app/gui/document/entry_patch.h"
#include "app/gui/document/session_store.h"
#include "core/analysis/session_settings.h"
#include "core/io/read/measurements.h"
#include "core/io/read/shapes.h"

#include <QUndoStack>

// Settings that only the window uses.
namespace rafter::setting {
constexpr const char* example = "example";                // gives way to the first thing added
constexpr const char* defaultDevices = "default_devices"; // give way to the first one measured
} // namespace rafter::setting

namespace rafter::gui {

bool holdsExample(const Session& session);
void keepExample(Session& session); // makes it the user's own work
bool hasUnsavedWork(const Snapshot& snapshot);

// Hides the devices that the user never chose, for one that has real times.
void dropDefaultDevices(Session& session);

// The open session, and the edits of it that can be undone. Measurements are never undone.
class Document : public SessionStore {
    Q_OBJECT

public:
    using Added = std::function<void(std::size_t count)>;

    Document();

    QUndoStack& undoStack() { return m_undoStack; }
    const Entry* entry(std::int64_t id) const;

    void addWorkloads(const SharedWorkloads& workloads, Repeats repeats, const Added& added = {});
    void addModel(const std::shared_ptr<const ShapeList>& model, const std::string& name,
                  const Added& added);

    // Undoing it takes its runs out of the session again.
    void addImport(const std::shared_ptr<const Measurements>& imported, const Added& added);

    // Consecutive edits with the same `gesture`, unless it is -1, are undone as one.
    void rewriteEntries(const QString& text, EntryIds ids, Rewrite rewrite, int gesture = -1);

    void showDevices(std::vector<Device> devices);
    void setSetting(const QString& text, const std::string& key, const std::string& value);

signals:
    void opened(); // another session than before
    void entriesAdded(const std::vector<std::int64_t>& ids);

private:
    struct Step;
    class Command;

    void edit(const QString& text, std::function<Step(Session&)> plan, int gesture = -1,
              const Added& added = {});

    int m_shownGeneration = 0;
    QUndoStack m_undoStack;
};

} // namespace rafter::gui
