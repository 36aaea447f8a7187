#pragma once

#include "app/gui/add/intake.h"
#include "app/gui/files/file_control.h"
#include "app/gui/measure/measure_control.h"
#include "core/base/files.h"

#include <QMainWindow>
#include <QSplitter>

namespace rafter::gui {

class FilterBar;
class Inspector;
class RowView;
class ViewTabs;
class WindowMemory;

// Lays out the parts and wires them together.
class MainWindow : public QMainWindow {
public:
    // `path` is a session, or any other file that can be dropped on the window.
    explicit MainWindow(const std::optional<std::filesystem::path>& path = {});

    const Workbench& bench() const { return m_bench; }
    bool isBusy() const; // something on screen is not up to date, or a job is running

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    void createPanes();
    void createMenus();
    void fillViewMenu(QMenu* menu);
    void createToolBar(QMenu* addMenu, QWidget* devices, QMenu* measureMenu, QMenu* exportMenu);
    void createStatusBar();
    void showPanes();
    void restoreLayout();
    void saveLayout() const;

    // In this order, so that jobs end before the document that they write to.
    Environment m_environment{userDataDirectory()};
    Document m_document;
    RowStore m_rows{m_document, m_environment};
    Banner m_banner;
    Jobs m_jobs;
    Workbench m_bench{this, m_environment, m_document, m_rows, m_jobs, m_banner};
    FileControl m_files{m_bench};
    Intake m_intake{m_bench};
    MeasureControl m_measure{m_bench};
    std::unique_ptr<QSplitter> m_columns; // its views use all of the above
    QSplitter* m_stack = nullptr;
    FilterBar* m_filter = nullptr;
    ViewTabs* m_views = nullptr;
    WindowMemory* m_memory = nullptr;
    RowView* m_table = nullptr;
    Inspector* m_inspector = nullptr;
    bool m_mayClose = false;
};

} // namespace rafter::gui
