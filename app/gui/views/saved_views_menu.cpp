#include "app/gui/views/saved_views_menu.h"

#include "app/gui/common/text.h"
#include "app/gui/views/plot_view.h"
#include "core/plot/scene.h"

#include <QInputDialog>
#include <QMenu>

namespace rafter::gui {
namespace {

void changeSavedViews(const Workbench& bench, const QString& text,
                      const std::function<void(SavedViews&)>& change) {
    SavedViews views = savedViewsOf(bench.document.snapshot()->data);
    change(views);
    bench.document.edit(text, changingSetting(setting::savedViews, savedViewsSetting(views)));
}

void askToSaveView(const Workbench& bench, const PlotView& plot) {
    auto* dialog = new QInputDialog(bench.window);
    dialog->setObjectName("viewName");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Save This View");
    dialog->setLabelText("View name. Reusing a name replaces that view.");
    dialog->setTextValue(toQt(plot.figure()->scene()->title));
    QObject::connect(dialog, &QInputDialog::textValueSelected, dialog,
                     [bench, view = plot.saved()](const QString& name) {
                         if (name.trimmed().isEmpty())
                             return bench.remark("A view needs a name, so this one was not saved");
                         changeSavedViews(bench, "Save the View", [&](SavedViews& views) {
                             views[name.trimmed().toStdString()] = view;
                         });
                     });
    dialog->open();
}

void showSavedView(const Workbench& bench, ViewTabs& views, const SavedView& view) {
    bench.rows.changeListing([&](Listing& listing) {
        listing.filter = view.spec.filter;
        listing.baselineRun = view.spec.baselineRun;
    });
    views.showPage(toQt(nameOf(view.spec.view)));
    views.currentPlot()->restore(view);
}

} // namespace

void fillSavedViewsMenu(QMenu* menu, const Workbench& bench, ViewTabs& views) {
    QAction* save = addCommand(menu, "view.save", "&Save This View…", {"Ctrl+Alt+S"},
                               [bench, &views] { askToSaveView(bench, *views.currentPlot()); });
    QObject::connect(&views, &QTabWidget::currentChanged, save,
                     [save, &views] { save->setEnabled(views.currentPlot()); });
    QMenu* removals = menu->addMenu("&Delete");
    menu->addSeparator();
    const auto list = [=, &views, fixed = menu->actions().size(),
                       shown = std::optional<std::string>()]() mutable {
        const SessionData& session = bench.document.snapshot()->data;
        if (std::exchange(shown, session.setting(setting::savedViews)) ==
            session.setting(setting::savedViews))
            return;
        qDeleteAll(menu->actions().mid(fixed));
        removals->clear();
        for (const auto& entry : savedViewsOf(session)) {
            const QString text = menuText(toQt(entry.first));
            addCommand(menu, "view.saved." + QString::number(removals->actions().size()), text, {},
                       [bench, &views, view = entry.second] { showSavedView(bench, views, view); });
            removals->addAction(text, removals, [bench, name = entry.first] {
                changeSavedViews(bench, "Delete the View",
                                 [&](SavedViews& all) { all.erase(name); });
            });
        }
        removals->setEnabled(!removals->isEmpty());
    };
    QObject::connect(&bench.document, &Document::changed, menu, list);
}

} // namespace rafter::gui
