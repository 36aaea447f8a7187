#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>
#include <iostream>

namespace rafter {
namespace {

Cell roofIn(const Device& device, const std::string& name, double unit) {
    const Roof* roof = findRoof(device, name);
    return roof ? Cell(std::round(roof->perSecond / unit * 1000) / 1000) : Cell();
}

Table deviceTable(const std::vector<Device>& devices, bool forPeople) {
    std::vector<Column> columns = {nameColumn("id"), droppable(2, nameColumn("name")),
                                   droppable(1, {forPeople ? "arch" : "architecture"}),
                                   numberColumn(forPeople ? "GiB" : "memory_gib"),
                                   numberColumn(forPeople ? "GB/s" : "memory_gb_per_s")};
    for (const std::string& precision : namesOf(Precision{}))
        columns.push_back(numberColumn(forPeople ? precision : precision + "_tflops"));
    if (!forPeople)
        columns.insert(columns.end(), {{"baseline"},
                                       {"processors"},
                                       {"notes"},
                                       {"driver_names", true},
                                       {"sources", true},
                                       {"link_gb_per_s"}});

    std::vector<std::vector<Cell>> records;
    for (const Device& device : devices) {
        std::vector<Cell>& cells = records.emplace_back(std::vector<Cell>{
            device.id, device.name, device.architecture,
            device.memoryBytes > 0 ? Cell(std::round(device.memoryBytes / 0x1p30)) : Cell(),
            roofIn(device, "dram", 1e9)});
        for (const std::string& precision : namesOf(Precision{}))
            cells.push_back(roofIn(device, precision, 1e12));
        if (!forPeople)
            cells.insert(cells.end(),
                         {baselineRecipe(device).name, std::int64_t{device.processorCount},
                          textCell(device.notes),
                          jsonArray({device.driverNames.begin(), device.driverNames.end()}),
                          jsonArray({device.sources.begin(), device.sources.end()}),
                          roofIn(device, linkRoof, 1e9)});
    }
    return tableOf(std::move(columns), std::move(records));
}

int runDevices(const Arguments& arguments) {
    const bool chosen = arguments.has("--device");
    const std::vector<Device> devices =
        chosen ? devicesFrom(arguments) : arguments.environment->catalogue().devices();
    const OutputFormat format = formatFrom(arguments);
    printTable(deviceTable(devices, format == OutputFormat::Table), format);
    if (format != OutputFormat::Table)
        return exitDone;
    printText(fmt::format(
        "\nPeaks are dense, in TFLOP/s.{}",
        chosen ? "" : " `rafter devices --device ID` gives a device's notes and sources."));
    for (const Device& device : devices) {
        if (chosen && !(device.notes.empty() && device.sources.empty()))
            printText(fmt::format("\n{}: {}\n  {}", device.id,
                                  device.notes.empty() ? "Its figures come from:" : device.notes,
                                  joinText(device.sources, "\n  ")));
    }
    return exitDone;
}

} // namespace

Command devicesCommand() {
    return {"devices",
            "List the devices that Rafter knows, with their peaks",
            "",
            "",
            joinOptions({deviceOptions(), {formatOption()}}),
            {"rafter devices", "rafter devices --device h100-sxm"},
            runDevices};
}

} // namespace rafter
