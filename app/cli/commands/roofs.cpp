#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace rafter {
namespace {

std::vector<Cell> roofCells(const Device& device, const Roof& roof, OutputFormat format) {
    const Roof* rated = findRoof(device, roof.name, RoofOrigin::Datasheet);
    if (format != OutputFormat::Table)
        return {roof.name,
                nameOf(roof.kind),
                roof.perSecond,
                rated ? Cell(rated->perSecond) : Cell(),
                device.id,
                textCell(roof.method),
                100 * roof.movement()};
    const char* unit = rateUnit(roof);
    return {roof.name,
            nameOf(roof.kind),
            formatQuantity(roof.perSecond, unit),
            rated ? fmt::format("{} ({:.0f}%)", formatQuantity(rated->perSecond, unit),
                                100 * roof.perSecond / rated->perSecond)
                  : "",
            device.id,
            roof.method,
            roof.movement() > 0 ? formatPercent(roof.movement()) : ""};
}

std::string steadinessOf(const std::vector<MeasuredRun>& runs) {
    if (std::ranges::any_of(runs, &MeasuredRun::lacksNewRoofs))
        return "The roofs could not be measured, so any below are from an earlier measurement.";
    Names moving;
    for (const MeasuredRun& run : runs) {
        for (const Roof& roof : run.device.roofs) {
            if (roof.movement() > steadyRoofMovement)
                moving.push_back(fmt::format("{} by {:.0f}%", roof.name, 100 * roof.movement()));
        }
    }
    return moving.empty()
               ? fmt::format("Every roof is steady within {:.0f}%.", 100 * steadyRoofMovement)
               : fmt::format("Some roofs move between measurements: {}.", joinText(moving, ", "));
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
    if (forPeople)
        printText(steadinessOf(runs) + "\n");
    printTable(tableOf({{"name"},
                        droppable(2, {"kind"}),
                        numberColumn(forPeople ? "measured" : "per_second"),
                        numberColumn(forPeople ? "datasheet" : "datasheet_per_second"),
                        droppable(1, nameColumn("device")),
                        {"method"},
                        numberColumn(forPeople ? "moves by" : "movement_percent")},
                       std::move(records)),
               format);
    return runs.size() < targets.size() || std::ranges::any_of(runs, &MeasuredRun::lacksNewRoofs)
               ? exitCaseFailed
               : exitDone;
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
