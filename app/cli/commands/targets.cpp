#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "app/targets/saved_targets.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <iostream>

namespace rafter {
namespace {

int runTargets(const Arguments& arguments) {
    if (namesTarget(arguments) && !arguments.has("--save"))
        throw InputError("Name the target with --save NAME.");
    std::vector<Target> targets = savedTargets();
    if (const auto name = arguments.value("--remove"))
        std::erase(targets, savedTargetNamed(*name));
    if (const auto name = arguments.value("--save")) {
        if (trimmed(*name).empty())
            throw InputError("--save needs a name.");
        Target target = targetFrom(arguments);
        target.name = *name;
        if (target.via.empty() && target.workerPath.find('/') != std::string::npos)
            target.workerPath = std::filesystem::absolute(target.workerPath).lexically_normal();
        if (target.via.empty() && target.python.find('/') != std::string::npos)
            target.python = std::filesystem::absolute(target.python).lexically_normal();
        const auto old = std::ranges::find(targets, *name, &Target::name);
        (old == targets.end() ? targets.emplace_back() : *old) = target;
    }
    if (arguments.has("--save") || arguments.has("--remove"))
        saveTargets(targets);

    std::vector<std::vector<Cell>> records;
    for (const Target& target : savedTargets())
        records.push_back({target.name, textCell(target.on), textCell(target.via),
                           textCell(target.workerPath), textCell(target.python)});
    printTable(tableOf({{"name"}, {"on"}, {"via"}, {"worker"}, {"python"}}, std::move(records)),
               formatFrom(arguments));
    return exitDone;
}

} // namespace

Command targetsCommand() {
    return {
        "targets",
        "List, save or remove targets (places to measure), which the window uses too",
        "",
        "",
        joinOptions({{{"--save", "NAME", "Save --on, --via, --worker and --python under this name"},
                      {"--remove", "NAME", "Forget this target"}},
                     placeOptions(),
                     {formatOption()}}),
        {"rafter targets --save lab --via \"ssh gpu-box\"",
         "rafter measure --suite llama --target lab"},
        runTargets};
}

} // namespace rafter
