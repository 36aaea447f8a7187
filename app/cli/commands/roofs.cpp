#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/target_options.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <iostream>

namespace rafter {
namespace {

std::vector<Cell> roofCells(const Device& device, const Roof& roof, OutputFormat format) {
    const Roof* rated = findRoof(device, roof.name, RoofOrigin::Datasheet);
    if (format != OutputFormat::Table)
        return {roof.name,      nameOf(roof.kind),
                roof.perSecond, rated ? Cell(rated->perSecond) : Cell(),
                device.id,      textCell(roof.method)};
    const char* unit = rateUnit(roof);
    return {roof.name,
            nameOf(roof.kind),
            formatQuantity(roof.perSecond, unit),
            rated ? fmt::format("{} ({:.0f}%)", formatQuantity(rated->perSecond, unit),
                                100 * roof.perSecond / rated->perSecond)
                  : "",
            device.id,
            roof.method};
}

int runRoofs(const Arguments& arguments) {
    const std::vector<Target> targets = targetsFrom(arguments);
    const std::vector<MeasuredRun> runs =
        measure({.targets = targets, .remeasuresRoofs = true}, longContext(arguments)).runs;

    const OutputFormat format = formatFrom(arguments);
    std::vector<std::vector<Cell>> records;
    for (const MeasuredRun& run : runs) {
        for (const Roof& roof : run.device.roofs) {
            if (roof.origin == RoofOrigin::Measured)
                records.push_back(roofCells(run.device, roof, format));
        }
    }
    const bool forPeople = format == OutputFormat::Table;
    writeTable(std::cout,
               tableOf({{"name"},
                        {"kind"},
                        numberColumn(forPeople ? "measured" : "per_second"),
                        numberColumn(forPeople ? "datasheet" : "datasheet_per_second"),
                        {"device"},
                        {"method"}},
                       std::move(records)),
               format);
    return runs.size() < targets.size() ? exitCaseFailed : exitDone;
}

} // namespace

Command roofsCommand() {
    return {"roofs",
            "Measure a device's compute and memory ceilings, and remember them",
            "",
            "",
            joinOptions({targetOptions(), {sessionOption(), formatOption()}}),
            {"rafter roofs --on cpu", "rafter roofs --via \"ssh gpu-box\" --format json"},
            runRoofs};
}

} // namespace rafter
