#include "app/gui/filter/row_commands.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/devices/device_picker.h"

#include <QInputDialog>
#include <QMenu>

namespace rafter::gui {
namespace {

const Row* leadRow(const RowStore& rows) {
    return rows.selection().empty() ? nullptr : &rows.rows()[rows.selection().front()];
}

std::set<std::string> selectedLayers(const RowStore& rows) {
    std::set<std::string> layers;
    for (const std::size_t row : rows.selection())
        layers.insert(facetValueOf(rows.rows()[row], Facet::Layer));
    return layers;
}

} // namespace

void addRowCommands(QMenu* menu, const Workbench& bench) {
    RowStore& rows = bench.rows;
    QAction* only = addCommand(menu, "view.onlyLayer", "Show &Only This Layer", {}, [&rows] {
        rows.changeListing(
            [&](Listing& listing) { listing.filter[Facet::Layer] = {selectedLayers(rows), true}; });
    });
    QAction* hide = addCommand(menu, "view.hideLayer", "&Hide This Layer", {}, [&rows] {
        rows.changeListing([&](Listing& listing) {
            FacetChoice& choice = listing.filter[Facet::Layer];
            for (const std::string& layer : selectedLayers(rows)) {
                if (choice.shows(layer))
                    choice.toggle(layer);
            }
        });
    });
    QAction* pin = addCommand(menu, "view.pinRun", "Pin Its Run as the &Baseline", {},
                              [bench] { togglePinnedRun(bench, leadRow(bench.rows)->run->id); });
    pin->setCheckable(true);
    QAction* assign =
        addCommand(menu, "view.assignDevice", "Choose Its &Run's Device…", {},
                   [bench] { askForRunsDevice(bench, leadRow(bench.rows)->run->id); });
    const auto update = [=, &rows] {
        const Row* row = leadRow(rows);
        const bool isTimed = row && row->run && row->result;
        only->setEnabled(row);
        hide->setEnabled(row);
        pin->setEnabled(isTimed);
        pin->setChecked(isTimed && row->run->id == rows.listing().baselineRun);
        assign->setVisible(row && row->isImported());
    };
    QObject::connect(&rows, &RowStore::selectionChanged, menu, update);
    QObject::connect(&rows, &RowStore::listingChanged, menu, update);
    update();
}

QStringList rowActionNames() {
    return {"view.onlyLayer",
            "view.hideLayer",
            "",
            "measure.selected",
            "measure.race",
            "view.pinRun",
            "view.assignDevice",
            "",
            "edit.copy",
            "edit.copyTable",
            "edit.paste",
            "edit.duplicate",
            "edit.addRecipe",
            "edit.setRecipe",
            "edit.delete"};
}

void askForRunsDevice(const Workbench& bench, std::int64_t runId) {
    const Snapshot& snapshot = *bench.document.snapshot();
    std::vector<Device> devices = knownDevices(bench.environment, snapshot).devices();
    std::ranges::stable_partition(devices, [&](const Device& device) {
        return std::ranges::count(snapshot.data.shownDeviceIds, device.id) > 0;
    });
    QStringList names;
    for (const Device& device : devices)
        names << toQt(device.name).left(60) + " (" + toQt(device.id).left(40) + ')';
    auto* dialog = new QInputDialog(bench.window);
    dialog->setObjectName("runDevice");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("The Run's Device");
    dialog->setLabelText(QString("Which device was run %1 timed on?").arg(runId));
    dialog->setComboBoxItems(names);
    QObject::connect(dialog, &QInputDialog::textValueSelected, dialog, [=](const QString& name) {
        bench.document.edit("Choose the Run's Device",
                            assigningDevice(runId, devices.at(names.indexOf(name))));
    });
    dialog->open();
}

void togglePinnedRun(const Workbench& bench, std::int64_t runId) {
    bench.rows.changeListing(
        [&](Listing& listing) { listing.baselineRun = listing.baselineRun == runId ? 0 : runId; });
    if (bench.rows.listing().baselineRun != 0)
        bench.remark(
            QString("Arrows now lead from run %1 to other times of the same layers").arg(runId));
}

} // namespace rafter::gui
