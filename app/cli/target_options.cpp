#include "app/cli/target_options.h"

#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/runner/install.h"
#include "core/runner/worker_commands.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <mutex>

namespace rafter {
namespace {

bool userAgrees(const std::string& question) {
    if (!stderrIsTerminal() || ::isatty(STDIN_FILENO) == 0)
        return false;
    std::cerr << question << " [y/N] ";
    for (pollfd keyboard{STDIN_FILENO, POLLIN, 0}; ::poll(&keyboard, 1, 50) <= 0;) {
        if (interruptToken().stop_requested())
            throw Cancelled();
    }
    std::string answer;
    std::getline(std::cin, answer);
    return lowerCase(trimmed(answer)).starts_with('y');
}

} // namespace

std::vector<Option> targetOptions() {
    return {
        {"--on",
         "cpu|cuda[:N]",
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
        {"--install-worker", "",
         "Copy the worker to an ssh target that lacks this release's, without asking"}};
}

bool namesTarget(const Arguments& arguments) {
    return arguments.has("--on") || arguments.has("--via") || arguments.has("--worker");
}

std::vector<Target> targetsFrom(const Arguments& arguments) {
    std::vector<std::string> ons;
    for (const std::string& list : arguments.values("--on")) {
        for (const std::string_view on : splitText(list, ','))
            ons.emplace_back(on);
    }
    const std::vector<std::string> vias = arguments.values("--via");
    const std::vector<std::string> workers = arguments.values("--worker");
    std::vector<Target> targets(
        std::max({ons.size(), vias.size(), workers.size(), std::size_t{1}}));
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
    for (Target& target : targets) {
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

void withWorkerOnOffer(const Target& target, const Arguments& arguments,
                       const std::function<void()>& work) {
    // Targets may share a home folder, so they ask and copy in turn.
    static std::mutex copying;
    static std::atomic<int> copies = 0;
    for (;;) {
        const int copiesBefore = copies;
        try {
            return work();
        } catch (const WorkerMissing& error) {
            if (!canInstallWorker(target))
                throw;
            const std::lock_guard lock(copying);
            if (copies != copiesBefore)
                continue;
            if (!arguments.has("--install-worker") &&
                !userAgrees(std::string(error.what()) + "\nCopy this Rafter's worker there?"))
                throw WorkerMissing(
                    std::string(error.what()) +
                    " Add --install-worker to copy it there, or name it with --worker.");
            installWorker(target, interruptToken(), printNote);
            ++copies;
        }
        return work();
    }
}

} // namespace rafter
