#pragma once

#include "core/device/catalogue.h"
#include "core/estimate/calibration.h"

#include <atomic>
#include <filesystem>
#include <mutex>

namespace rafter {

// The devices and calibrations that services work with: the shipped ones, and the user's own in one
// folder. The command line and the window each make one. Any thread may use it.
class Environment {
public:
    explicit Environment(std::filesystem::path folder, std::vector<std::string> deviceFiles = {})
        : m_folder(std::move(folder)), m_deviceFiles(std::move(deviceFiles)) {}

    const std::filesystem::path& folder() const { return m_folder; }
    std::filesystem::path recoveryFolder() const { return m_folder / "recovery"; }

    // The built-in devices, the user's, the roofs that were measured, and then the device files.
    Catalogue catalogue() const;
    void rememberDevice(const Device& device) const;
    void rememberRoofs(const Device& device) const;

    std::shared_ptr<const CalibrationSet> calibrations(); // read on first use
    // Saves the calibration so that estimates use it from now on. Returns its file.
    std::filesystem::path install(const Calibration& calibration);

    // Targets may share a home folder, so they copy the worker there in turn.
    std::mutex workerCopying;
    std::atomic<int> workerCopies = 0;

private:
    std::filesystem::path m_folder;
    std::vector<std::string> m_deviceFiles;
    std::mutex m_mutex;
    std::shared_ptr<const CalibrationSet> m_calibrations;
};

// Returns the ids of its devices.
Names addDeviceFile(Catalogue& catalogue, const std::filesystem::path& path);

} // namespace rafter
