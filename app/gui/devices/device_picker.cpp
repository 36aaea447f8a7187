#include "app/gui/devices/device_picker.h"

#include "app/gui/common/text.h"
#include "app/gui/common/theme.h"
#include "core/base/error.h"
#include "core/base/units.h"
#include "core/device/device_identity.h"

namespace rafter::gui {
namespace {

CheckItem deviceItem(const Device& device) {
    QStringList peaks;
    const std::string& baseline = baselineRecipe(device).name;
    if (const Roof* compute = findRoof(device, baseline))
        peaks << toQt(formatQuantity(compute->perSecond, "FLOP/s") + ' ' + baseline);
    if (const Roof* memory = findRoof(device, "dram"))
        peaks << toQt(formatQuantity(memory->perSecond, "B/s"));
    return {toQt(device.id), toQt(fullName(device)).remove("NVIDIA "), peaks.join(", "),
            toQt(device.id + '\n' + device.notes).trimmed()};
}

} // namespace

Catalogue knownDevices(const Environment& environment, const Snapshot& snapshot, QString* problem) {
    Catalogue catalogue;
    try {
        catalogue = environment.catalogue();
    } catch (const InputError& error) {
        catalogue = Catalogue::builtIn();
        if (problem)
            *problem = error.what();
    }
    for (const Device& device : snapshot.data.devices)
        catalogue.add(device);
    return catalogue;
}

DevicePicker::DevicePicker(const QString& name) : CheckListButton(name, "device") {
    setIcon(gui::icon(Glyph::Chip));
    setToolTip("The devices that workloads are shown on");
}

void DevicePicker::setCatalogue(Catalogue catalogue) {
    m_catalogue = std::move(catalogue);
    std::vector<CheckItem> items;
    for (const Device& device : m_catalogue.devices())
        items.push_back(deviceItem(device));
    setItems(std::move(items));
}

std::vector<Device> DevicePicker::chosenDevices() const {
    std::vector<Device> devices;
    for (const QString& id : chosen()) {
        if (const Device* device = m_catalogue.find(id.toStdString()))
            devices.push_back(*device);
    }
    return devices;
}

} // namespace rafter::gui
