#include "core/model/catalogue.h"

#include "core/base/files.h"
#include "core/base/resources.h"
#include "core/model/device_json.h"
#include "core/model/json_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

namespace rafter {
namespace {

namespace fs = std::filesystem;

// A misspelt field in a hand-written file would otherwise leave a wrong roof in place.
void requireKnownFields(const nlohmann::json& object) {
    static const Names known = {
        "id",         "name",        "based_on",    "driver_names",       "architecture",
        "processors", "clock_mhz",   "clock_hertz", "memory_gib",         "memory_bytes",
        "cache_mib",  "cache_bytes", "peak_tflops", "bandwidth_gb_per_s", "roofs",
        "precisions", "sources",     "notes"};
    for (const auto& field : object.items()) {
        if (std::ranges::find(known, field.key()) == known.end())
            throw InputError(fmt::format("A device has no field '{}'.{}", elided(field.key(), 40),
                                         didYouMean(field.key(), known)));
    }
}

std::string slugOf(std::string_view text) {
    std::string slug;
    for (const char letter : lowerCase(text)) {
        if (std::isalnum(static_cast<unsigned char>(letter)))
            slug += letter;
        else if (!slug.empty() && slug.back() != '-')
            slug += '-';
    }
    return slug.ends_with('-') ? slug.substr(0, slug.size() - 1) : slug;
}

std::set<fs::path> jsonFilesIn(const fs::path& folder) {
    std::set<fs::path> files;
    std::error_code noSuchFolder;
    for (const auto& entry : fs::directory_iterator(folder, noSuchFolder)) {
        if (entry.path().extension() == ".json" &&
            !entry.path().filename().string().starts_with('.'))
            files.insert(entry.path());
    }
    return files;
}

void storeDeviceIn(const fs::path& folder, const Device& device) {
    std::error_code reportedByTheWrite;
    fs::create_directories(folder, reportedByTheWrite);
    writeFileAtomically(
        folder / (slugOf(device.id) + ".json"),
        toJson(device).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

// A listed device takes only the measured roofs, so that corrections to its entry still apply.
void addMeasuredDevice(Catalogue& catalogue, const fs::path& file) {
    const std::string text = readFile(file);
    Device measured;
    try {
        measured = deviceFromJson(parseJson(text));
    } catch (const InputError& error) {
        throw InputError(file.string() + ": " + error.what());
    }
    const Device* listed = catalogue.find(measured.id);
    if (listed && isSameModel(*listed, measured)) {
        Device device = *listed;
        adoptMeasuredRoofs(device, measured);
        catalogue.add(std::move(device));
    } else if (!listed || measured.isCpu()) {
        catalogue.add(std::move(measured));
    }
}

} // namespace

Catalogue Catalogue::builtIn() {
    static const Catalogue shipped = [] {
        Catalogue catalogue;
        for (const nlohmann::json& object : parseJson(findResource("devices.json").value()))
            catalogue.add(deviceFromJson(object));
        return catalogue;
    }();
    return shipped;
}

Catalogue Catalogue::withUserDevices() {
    Catalogue catalogue = builtIn();
    for (const fs::path& file : jsonFilesIn(userDataDirectory() / "devices"))
        catalogue.addFile(file);
    for (const fs::path& file : jsonFilesIn(userDataDirectory() / "roofs"))
        addMeasuredDevice(catalogue, file);
    return catalogue;
}

void Catalogue::add(Device device) {
    if (const Device* old = find(device.id))
        m_devices[old - m_devices.data()] = std::move(device);
    else
        m_devices.push_back(std::move(device));
}

Names Catalogue::addFile(const fs::path& path) {
    const std::string text = readFile(path);
    Catalogue extended = *this;
    Names ids;
    try {
        const nlohmann::json document = parseJson(text);
        for (const nlohmann::json& object :
             document.is_array() ? document : nlohmann::json::array({document})) {
            const auto base = optionalField<std::string>(object, "based_on");
            requireKnownFields(object);
            Device device = base ? extended.get(*base) : Device{};
            if (base && findRoof(device, "dram", RoofOrigin::Datasheet))
                setMeasuredRoofs(device, {});
            updateFromJson(device, object);
            if (!findRoof(device, "dram"))
                throw InputError("The device '" + device.id +
                                 R"(' needs "bandwidth_gb_per_s": {"dram": …}.)");
            ids.push_back(device.id);
            extended.add(std::move(device));
        }
    } catch (const InputError& error) {
        throw InputError(path.string() + ": " + error.what());
    }
    *this = std::move(extended);
    return ids;
}

const Device* Catalogue::find(std::string_view id) const {
    const auto found = std::ranges::find(m_devices, id, &Device::id);
    return found == m_devices.end() ? nullptr : &*found;
}

const Device* Catalogue::findByDriverName(std::string_view driverName) const {
    const std::string wanted = lowerCase(trimmed(driverName));
    for (const Device& device : m_devices) {
        for (const std::string& name : device.driverNames) {
            if (lowerCase(name) == wanted)
                return &device;
        }
    }
    return nullptr;
}

const Device& Catalogue::get(std::string_view idOrDriverName) const {
    for (const Device* device : {find(idOrDriverName), find(lowerCase(idOrDriverName)),
                                 findByDriverName(idOrDriverName)}) {
        if (device)
            return *device;
    }
    if (idOrDriverName == "cpu")
        throw InputError(
            "This CPU's roofs have not been measured yet: run `rafter roofs --on cpu` once.");
    Names names;
    for (const Device& device : m_devices) {
        names.push_back(device.id);
        if (idOrDriverName.find(' ') != std::string_view::npos)
            names.insert(names.end(), device.driverNames.begin(), device.driverNames.end());
    }
    throw InputError(fmt::format("Unknown device '{}'.{} `rafter devices` lists them.",
                                 elided(idOrDriverName, 60), didYouMean(idOrDriverName, names)));
}

Device identifyDevice(const Device& reported, const Catalogue& catalogue,
                      const std::vector<Device>& taken) {
    Device device = reported;
    const Device* listed = reported.isCpu() ? nullptr : catalogue.findByDriverName(reported.name);
    // A slice of a GPU can carry its name, but not its peaks.
    if (listed && reported.processorCount > 0 && listed->processorCount > 0 &&
        reported.processorCount < listed->processorCount * 9 / 10)
        listed = nullptr;
    if (listed) {
        device = *listed;
        if (reported.memoryBytes > 0)
            device.memoryBytes = reported.memoryBytes;
        if (!reported.caches.empty())
            device.caches = reported.caches;
    } else if (!reported.isCpu()) {
        device.id = slugOf(reported.name.empty() ? "gpu" : reported.name);
    }

    const std::string stem = device.id;
    for (int suffix = 2;; ++suffix) {
        const auto inSession = std::ranges::find(taken, device.id, &Device::id);
        const std::array holders = {inSession == taken.end() ? nullptr : &*inSession,
                                    catalogue.find(device.id)};
        if (std::ranges::all_of(holders, [&](const Device* holder) {
                return !holder || isSameModel(*holder, device);
            })) {
            for (const Device* holder : holders) {
                if (holder)
                    adoptMeasuredRoofs(device, *holder);
            }
            adoptMeasuredRoofs(device, reported);
            return device;
        }
        device.id = fmt::format("{}-{}", stem, suffix);
    }
}

void adoptMeasuredRoofs(Device& device, const Device& from) {
    std::vector<Roof> measured = from.roofs;
    std::erase_if(measured, [](const Roof& roof) { return roof.origin != RoofOrigin::Measured; });
    if (!measured.empty())
        setMeasuredRoofs(device, measured);
}

bool isSameModel(const Device& one, const Device& other) {
    return one.name == other.name && one.processorCount == other.processorCount;
}

std::string remoteCpuId(const std::string& host) {
    return "cpu-" + host.substr(0, host.find_first_of(".,"));
}

std::string_view modelIdOf(const Device& device) {
    return std::string_view(device.id).substr(0, device.id.find('@'));
}

void rememberDevice(const Device& device) {
    storeDeviceIn(userDataDirectory() / "devices", device);
}

void rememberRoofs(const Device& device) {
    storeDeviceIn(userDataDirectory() / "roofs", device);
}

} // namespace rafter
