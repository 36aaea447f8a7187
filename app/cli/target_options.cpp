#include "app/cli/target_options.h"

#include "app/cli/common_options.h"
#include "app/targets/saved_targets.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/runner/install.h"
#include "core/runner/worker_commands.h"
#include "core/runner/worker_kinds.h"

#include <algorithm>

namespace rafter {

std::vector<Option> placeOptions() {
    Names workers;
    for (const WorkerKind& kind : workerKinds())
        workers.push_back(kind.on + (kind.usesPython         ? "[:DEVICE]"
                                     : kind.hasDeviceNumbers ? "[:N]"
                                                             : ""));
    return {
        {"--on",
         joinText(workers, "|"),
         "Where to measure; by default a GPU if there is one, else the CPU",
         {},
         "",
         true},
        {"--via",
         "LAUNCHER",
         "Start the worker through a launcher, such as \"ssh host\" or \"srun --gres=gpu:1\"",
         {},
         "",
         true},
        naming(FileUse::Reads, {"--worker", "PATH", "The worker program to start", {}, "", true}),
        {"--python",
         "PATH",
         "The Python that runs the PyTorch worker; by default python3",
         {},
         "",
         true}};
}

Option kernelsOption() {
    return naming(
        FileUse::Reads,
        {"--kernels", "FILE", "A Python file whose @rafter.kernel functions become providers"});
}

std::optional<KernelFile> kernelsFrom(const Arguments& arguments) {
    const std::optional<std::string> path = arguments.value("--kernels");
    if (!path)
        return std::nullopt;
    return KernelFile{std::filesystem::absolute(*path).lexically_normal(), readFile(*path)};
}

std::vector<Option> targetOptions() {
    return joinOptions(
        {placeOptions(),
         {{"--target", "NAME", "A saved target; `rafter targets` lists them", {}, "", true},
          {"--install-worker", "",
           "Copy the worker, without asking, to an ssh target that lacks this release's worker"}}});
}

bool namesTarget(const Arguments& arguments) {
    return arguments.has("--on") || arguments.has("--via") || arguments.has("--worker") ||
           arguments.has("--target");
}

std::vector<Target> targetsFrom(const Arguments& arguments) {
    const std::vector<std::string> ons = arguments.items("--on");
    const std::vector<std::string> vias = arguments.values("--via");
    const std::vector<std::string> workers = arguments.values("--worker");
    std::vector<Target> targets(std::max(
        {ons.size(), vias.size(), workers.size(), std::size_t{!arguments.has("--target")}}));
    const auto assign = [&](const std::vector<std::string>& values, std::string Target::* field) {
        if (values.size() > 1 && values.size() != targets.size())
            throw InputError("For several targets, give each of --on, --via and --worker once for "
                             "all, or once for each.");
        for (std::size_t index = 0; index < targets.size() && !values.empty(); ++index)
            targets[index].*field = values[values.size() == 1 ? 0 : index];
    };
    assign(ons, &Target::on);
    assign(vias, &Target::via);
    assign(workers, &Target::workerPath);
    if (std::ranges::any_of(vias, [](const std::string& via) { return trimmed(via).empty(); }))
        throw InputError("--via is empty. Name a launcher, such as \"ssh host\", or leave it out.");
    for (const std::string& name : arguments.values("--target"))
        targets.push_back(savedTargetNamed(name));
    // A saved target's own Python comes first, since the flag may be meant for another machine.
    const std::vector<std::string> pythons = arguments.values("--python");
    if (pythons.size() > 1 && pythons.size() != targets.size())
        throw InputError("Give --python once for all targets, or once for each.");
    const std::optional<KernelFile> kernels = kernelsFrom(arguments);
    for (Target& target : targets) {
        if (!pythons.empty() && target.python.empty())
            target.python = pythons[pythons.size() == 1 ? 0 : &target - targets.data()];
        target.kernels = kernels;
        workerChoices(target); // refuses a bad one before any has started
        target.needsThisVersion = arguments.has("--install-worker") && canInstallWorker(target);
    }
    return withTags(std::move(targets));
}

Target targetFrom(const Arguments& arguments) {
    std::vector<Target> targets = targetsFrom(arguments);
    if (targets.size() > 1)
        throw InputError("This command works on one target at a time.");
    return std::move(targets.front());
}

} // namespace rafter
