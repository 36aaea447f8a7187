#include "app/gui/main_window.h"

#include "app/gui/common/text.h"
#include "app/gui/devices/device_menu.h"
#include "app/gui/files/export_menu.h"
#include "app/gui/filter/filter_bar.h"
#include "app/gui/filter/row_commands.h"
#include "app/gui/help_menu.h"
#include "app/gui/inspector/inspector.h"
#include "app/gui/pages/window_memory.h"
#include "app/gui/shortcut_router.h"
#include "app/gui/table/edit_menu.h"
#include "app/gui/table/row_view.h"
#include "app/gui/views/saved_views_menu.h"
#include "core/base/files.h"
#include "core/base/units.h"

#include <QCloseEvent>
#include <QLabel>
#include <QMenuBar>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>
#include <QVBoxLayout>

namespace rafter::gui {
namespace {

constexpr QSize frameAllowance(0, 30); // the title bar, whose height is not known yet

QToolButton* menuButton(const QString& text, Glyph glyph, QMenu* menu) {
    auto* button = new QToolButton;
    identify(button, text.toLower() + "Button", text);
    button->setText(text + " ▾");
    button->setIcon(icon(glyph));
    QObject::connect(button, &QToolButton::clicked, menu, [button, menu] {
        menu->popup(button->mapToGlobal(button->rect().bottomLeft()));
    });
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return button;
}

QString tallyOf(const RowStore& rows) {
    const RowSet& set = *rows.current();
    QString text = counted(set.rows->size(), "row");
    if (set.matching.size() < set.rows->size())
        text.prepend(toQt(formatCount(static_cast<double>(set.matching.size()))) + " of ");
    if (set.measuredCount > 0)
        text += ", " + toQt(formatCount(static_cast<double>(set.measuredCount))) + " measured";
    if (!rows.selection().empty())
        text +=
            ", " + toQt(formatCount(static_cast<double>(rows.selection().size()))) + " selected";
    return text;
}

} // namespace

MainWindow::MainWindow(const std::optional<std::filesystem::path>& path) {
    std::error_code missing;
    const bool isSession = path && (path->extension() == ".rafter" || !exists(*path, missing) ||
                                    looksLikeSession(*path));
    m_files.start(isSession ? path : std::nullopt); // first, so that it loads meanwhile
    setContextMenuPolicy(Qt::NoContextMenu);
    new ShortcutRouter(this);
    createPanes();
    createMenus();
    createStatusBar();
    restoreLayout();
    m_table->setFocus();

    const auto complain = [this](const QString& message) { m_banner.postError(message); };
    connect(&m_jobs, &Jobs::failed, &m_banner, complain);
    connect(&m_rows, &RowStore::failed, &m_banner, complain);
    connect(&m_intake, &Intake::sessionOffered, &m_files, &FileControl::open);
    connect(&m_intake, &Intake::tensorsOffered, m_views, &ViewTabs::observe);
    if (path && !isSession)
        m_document.afterChanges([this, path] { m_intake.takeFiles({*path}); });
}

bool MainWindow::isBusy() const {
    return m_document.isBusy() || m_rows.isBusy() || m_jobs.isBusy() || m_views->isBusy() ||
           m_intake.quickAdd()->isBusy();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(m_mayClose);
    if (m_mayClose)
        return saveLayout();
    m_files.leave([this] {
        m_mayClose = true;
        QMetaObject::invokeMethod(this, &QWidget::close, Qt::QueuedConnection);
    });
}

void MainWindow::createPanes() {
    m_views = new ViewTabs(m_bench);
    m_table = new RowView(m_bench);
    m_inspector = new Inspector(m_bench);
    m_filter = new FilterBar(m_bench);
    m_memory = new WindowMemory(m_bench, *m_views);
    auto* upper = new QWidget;
    auto* filtered = new QVBoxLayout(upper);
    filtered->setContentsMargins({});
    filtered->setSpacing(0);
    filtered->addWidget(m_filter);
    filtered->addWidget(m_views, 1);
    m_stack = new QSplitter(Qt::Vertical);
    m_stack->addWidget(upper);
    m_stack->addWidget(m_table);
    m_columns = std::make_unique<QSplitter>();
    m_columns->addWidget(m_stack);
    m_columns->addWidget(m_inspector);
    for (QSplitter* splitter : {m_stack, m_columns.get()}) {
        splitter->setChildrenCollapsible(false);
        splitter->setStretchFactor(0, 1);
    }
    setCentralWidget(new QWidget);
    auto* column = new QVBoxLayout(centralWidget());
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(&m_banner);
    column->addWidget(m_columns.get(), 1);
}

void MainWindow::createMenus() {
    QMenu* file = menuBar()->addMenu("&File");
    QMenu* edit = menuBar()->addMenu("&Edit");
    QMenu* add = menuBar()->addMenu("&Add");
    QWidget* devices = fillDeviceMenu(menuBar()->addMenu("&Devices"), m_bench);
    QMenu* measure = menuBar()->addMenu("&Measure");
    fillViewMenu(menuBar()->addMenu("&View"));
    fillHelpMenu(menuBar()->addMenu("&Help"), this);

    auto* exports = new QMenu(this);
    fillExportMenu(exports, m_bench, *m_views);
    m_files.fillMenu(file);
    file->addSeparator();
    file->addActions(exports->actions());
    file->addSeparator();
    addCommand(file, "file.quit", "&Quit", {"Ctrl+Q"}, [this] { close(); });
    fillEditMenu(edit, m_bench, [this] { m_intake.paste(); });
    addCommand(edit, "edit.find", "&Find", QKeySequence::Find, [this] { m_filter->focusSearch(); });
    m_intake.fillMenu(add);
    m_measure.fillMenu(measure);
    createToolBar(add, devices, measure, exports);

    for (const QString& name : rowActionNames()) {
        QAction* action = name.isEmpty() ? new QAction(m_table) : m_bench.action(name);
        action->setSeparator(name.isEmpty());
        m_table->addAction(action);
    }
}

void MainWindow::fillViewMenu(QMenu* menu) {
    m_views->fillMenu(menu);
    menu->addSeparator();
    QMenu* saved = menu->addMenu("Saved Vie&ws");
    fillSavedViewsMenu(saved, m_bench, *m_views);
    QToolButton* savedButton = menuButton("Views", Glyph::None, saved);
    savedButton->setToolButtonStyle(Qt::ToolButtonTextOnly);
    savedButton->setAutoRaise(true);
    savedButton->setToolTip("Save this view in the session, or return to one");
    m_views->setCornerWidget(savedButton);
    addRowCommands(menu, m_bench);
    QAction* grouped =
        addCommand(menu, "view.group", "Group the Table by &Layer", {"Ctrl+G"}, [this] {
            m_rows.changeListing(
                [](Listing& listing) { listing.groupsLayers = !listing.groupsLayers; });
        });
    grouped->setCheckable(true);
    connect(&m_rows, &RowStore::listingAsked, grouped,
            [this, grouped] { grouped->setChecked(m_rows.listing().groupsLayers); });
    menu->addSeparator();
    const auto addPane = [this, menu](QWidget* pane, const QString& text,
                                      const QKeySequence& keys) {
        const QString key = "window/show_" + pane->objectName();
        QAction* shown = addCommand(menu, "view." + pane->objectName(), text, keys, [this, key] {
            QSettings().setValue(key, !QSettings().value(key, true).toBool());
            showPanes();
        });
        shown->setCheckable(true);
        shown->setChecked(QSettings().value(key, true).toBool());
    };
    addPane(m_table, "Show the &Table", {"F8"});
    addPane(m_inspector, "Show the &Inspector", {"F9"});
    connect(m_views, &QTabWidget::currentChanged, this, &MainWindow::showPanes);
    showPanes();
    m_table->addAction(grouped);
    addCommand(menu, "view.focusTable", "&Go to the Table", {"Ctrl+T"},
               [this] { m_table->setFocus(); });
    addCommand(menu, "view.focusWords", "Go to the &Selection's Words", {"Ctrl+J"},
               [this] { m_inspector->editWords(); });
    addCommand(menu, "view.dismiss", "&Dismiss Messages", {"Shift+Esc"},
               [this] { m_banner.dismissAll(); });
    addChoices(menu->addMenu("T&heme"), "theme",
               {{"system", "As the &Desktop"}, {"light", "&Light"}, {"dark", "Dar&k"}}, themeChoice,
               applyTheme);
}

// A page has tables of its own, and needs the room.
void MainWindow::showPanes() {
    const bool hidesTable = !m_bench.action("view.table")->isChecked() || !m_views->currentPlot();
    if (hidesTable && focusWidget() == m_table) // else the keys would go to the inspector's words
        m_views->setFocus();
    m_table->setHidden(hidesTable);
    m_inspector->setHidden(!m_bench.action("view.inspector")->isChecked());
}

void MainWindow::createToolBar(QMenu* addMenu, QWidget* devices, QMenu* measureMenu,
                               QMenu* exportMenu) {
    QToolBar* bar = addToolBar("Tools");
    bar->setMovable(false);
    bar->setIconSize({16, 16});
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addWidget(menuButton("Add", Glyph::Add, addMenu));
    bar->addWidget(m_intake.quickAdd());
    bar->addWidget(devices);
    bar->addSeparator();
    auto* measure = new QToolButton;
    identify(measure, "measureButton", "Measure");
    measure->setDefaultAction(m_bench.action("measure.all"));
    measure->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    measure->setMenu(measureMenu);
    measure->setPopupMode(QToolButton::MenuButtonPopup);
    bar->addWidget(measure);
    bar->addWidget(m_measure.targetPicker());
    bar->addAction(m_bench.action("measure.stop"));
    bar->addSeparator();
    bar->addWidget(menuButton("Export", Glyph::Export, exportMenu));
    for (QToolButton* button : bar->findChildren<QToolButton*>())
        button->setAutoRaise(true);
}

void MainWindow::createStatusBar() {
    auto* tally = new QLabel;
    tally->setObjectName("tally");
    tally->setForegroundRole(QPalette::PlaceholderText);
    tally->setContentsMargins(8, 0, 6, 0);
    tally->setMinimumHeight(18); // as tall as a job, so that starting one moves nothing
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addPermanentWidget(&m_jobs);
    statusBar()->addPermanentWidget(tally);
    const auto count = [this, tally] { tally->setText(tallyOf(m_rows)); };
    connect(&m_rows, &RowStore::listingChanged, tally, count);
    connect(&m_rows, &RowStore::selectionChanged, tally, count);
}

void MainWindow::restoreLayout() {
    const QSettings settings;
    if (!restoreGeometry(settings.value("window/geometry").toByteArray()))
        resize(QSize(1440, 900).boundedTo(screen()->availableSize() - frameAllowance));
    if (!m_columns->restoreState(settings.value("window/columns").toByteArray()))
        m_columns->setSizes({1, fontMetrics().horizontalAdvance('x') * 40});
    if (!m_stack->restoreState(settings.value("window/stack").toByteArray()))
        m_stack->setSizes(
            {1, std::max(height() / 6, height() / 2 - 260)}); // a tall window can spare more
}

void MainWindow::saveLayout() const {
    QSettings settings;
    settings.setValue("window/geometry", saveGeometry());
    settings.setValue("window/columns", m_columns->saveState());
    settings.setValue("window/stack", m_stack->saveState());
    m_memory->keepNow();
}

} // namespace rafter::gui
