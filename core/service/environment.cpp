#include "core/service/environment.h"

#include "core/base/files.h"
#include "core/base/json.h"
#include "core/device/device_json.h"
#include "core/io/read/text/text_input.h"

namespace rafter {
namespace {

namespace fs = std::filesystem;

fs::path fileToWrite(const fs::path& folder, const std::string& name) {
    std::error_code reportedByTheWrite;
    fs::create_directories(folder, reportedByTheWrite);
    return folder / name;
}

void storeDeviceIn(const fs::path& folder, const Device& device) {
    writeFileAtomically(
        fileToWrite(folder, slugOf(device.id) + ".json"),
        toJson(device).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

} // namespace

Names addDeviceFile(Catalogue& catalogue, const fs::path& path) {
    return catalogue.addJson(readText(Source::file(path), limit::jsonBytes), path.string());
}

Catalogue Environment::catalogue() const {
    Catalogue catalogue = Catalogue::builtIn();
    for (const fs::path& file : filesIn(m_folder / "devices", ".json"))
        addDeviceFile(catalogue, file);
    for (const fs::path& file : filesIn(m_folder / "roofs", ".json")) {
        try {
            catalogue.addMeasured(deviceFromJson(parseJson(readFile(file))));
        } catch (const InputError& error) {
            throw InputError(file.string() + ": " + error.what());
        }
    }
    for (const std::string& file : m_deviceFiles)
        addDeviceFile(catalogue, file);
    return catalogue;
}

void Environment::rememberDevice(const Device& device) const {
    storeDeviceIn(m_folder / "devices", device);
}

void Environment::rememberRoofs(const Device& device) const {
    storeDeviceIn(m_folder / "roofs", device);
}

std::shared_ptr<const CalibrationSet> Environment::calibrations() {
    const std::scoped_lock lock(m_mutex);
    if (!m_calibrations)
        m_calibrations =
            std::make_shared<CalibrationSet>(loadCalibrations(m_folder / "calibrations"));
    return m_calibrations;
}

fs::path Environment::install(const Calibration& calibration) {
    fs::path path = fileToWrite(m_folder / "calibrations", calibrationFileName(calibration.device));
    saveCalibration(calibration, path);
    const std::scoped_lock lock(m_mutex);
    m_calibrations.reset();
    return path;
}

} // namespace rafter
