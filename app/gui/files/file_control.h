#pragma once

#include "app/gui/workbench.h"

class QMenu;

namespace rafter::gui {

class RecentMenu;

// New, Open and Save. A session with a file name is always saved, so the user is asked only about
// untitled work.
class FileControl : public QObject {
public:
    using Then = std::function<void()>;

    explicit FileControl(const Workbench& bench);

    void fillMenu(QMenu* menu);

    // Opens the file, or else the example, and offers what a crash left behind.
    void start(const std::optional<std::filesystem::path>& path);
    void open(const std::filesystem::path& path);

    // Runs `then` once the session may be closed: the work is saved or given up, and jobs have
    // ended.
    void leave(const Then& then);

private:
    void load(const std::filesystem::path& path);
    void replaceWith(std::function<OpenSession()> session);
    void save();
    void saveAs(const Then& then = {});
    void askToSave(const Then& then);
    void showTitle();

    Workbench m_bench;
    RecentMenu* m_recent = nullptr;
};

} // namespace rafter::gui
