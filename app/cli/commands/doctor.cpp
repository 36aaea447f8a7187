#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/device_identity.h"
#include "core/runner/worker_kinds.h"
#include "core/service/self_test.h"
#include "core/service/workers.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

namespace rafter {
namespace {

struct Findings {
    std::vector<std::vector<Cell>> records;
    Catalogue catalogue = Catalogue::builtIn();
    bool anyWorker = false;

    void add(const std::string& item, bool found, const std::string& detail,
             const std::string& remedy = {}) {
        records.push_back({item, found ? "ok" : "missing", detail, textCell(remedy)});
    }
};

std::string remedyFor(const Target& target, const WorkerUnavailable& error) {
    const WorkerKind& kind = target.on.empty() ? workerKinds().front() : workerKindOf(target.on);
    if (dynamic_cast<const WorkerMissing*>(&error))
        return target.via.empty() ? kind.ifMissing
                                  : "Put Rafter's workers on PATH there, name one with --worker, "
                                    "or over ssh add --install-worker.";
    if (dynamic_cast<const SystemTooOld*>(&error))
        return "Build Rafter on a system that is no newer than that one.";
    if (dynamic_cast<const LibraryMissing*>(&error))
        return "Put the library's folder on LD_LIBRARY_PATH.";
    // The worker itself says how to get a library.
    if (dynamic_cast<const NoDevice*>(&error) &&
        std::string_view(error.what()).find("LD_LIBRARY_PATH") != std::string_view::npos)
        return "";
    if (dynamic_cast<const NoDevice*>(&error))
        return kind.hasDeviceNumbers && target.on.size() > kind.on.size()
                   ? fmt::format("`rafter doctor --on {}` lists the GPUs.", kind.on)
                   : kind.ifNoDevice;
    return target.via.empty() ? "Run the worker by hand, to see all that it prints."
                              : "Check that the launcher runs a command without Rafter.";
}

// The folder is made when it is first needed, so its nearest parent counts until then.
void checkUserData(const std::filesystem::path& folder, Findings& findings) {
    std::filesystem::path existing = std::filesystem::absolute(folder);
    for (std::error_code ignored; !std::filesystem::exists(existing, ignored);)
        existing = existing.parent_path();
    const bool writable =
        std::filesystem::is_directory(existing) && ::access(existing.c_str(), W_OK) == 0;
    findings.add("user data", writable, folder.string(),
                 writable ? ""
                          : "This folder is not writable, so roofs and unsaved sessions are not "
                            "kept. Set XDG_DATA_HOME to another folder.");
}

void describeWorker(const Hello& hello, Findings& findings) {
    findings.anyWorker = true;
    findings.add(hello.worker, true,
                 fmt::format("{} on {}, protocol {}", hello.version, hello.host, hello.protocol));
    for (std::size_t index = 0; index < hello.devices.size(); ++index) {
        const Device device = identifyDevice(hello.devices[index], findings.catalogue);
        findings.add(device.isCpu() ? "  cpu" : fmt::format("  cuda:{}", index), true,
                     fmt::format("{}, {} {}, {}", device.name, device.processorCount,
                                 device.isCpu() ? "cores" : "multiprocessors",
                                 formatBytes(device.memoryBytes)));
    }
    for (const auto& [key, value] : hello.conditions)
        findings.add("  " + key, value != "absent", value,
                     key == "cuDNN" && value == "absent"
                         ? "Convolutions need it. `rafter doctor --self-test` says how to get it."
                         : "");
    if (!hello.providers.empty())
        findings.add("  providers", true, joinText(hello.providers, ", "));
}

void checkWorker(const Target& target, const Arguments& arguments, Findings& findings) {
    const std::string item = target.on.empty() ? "worker" : workerKindOf(target.on).program;
    try {
        describeWorker(greetWorker(target, longContext(arguments)), findings);
    } catch (const WorkerUnavailable& error) {
        findings.add(item, false, error.what(), remedyFor(target, error));
    }
}

std::string detailOf(const SelfTestCheck& check) {
    if (!check.result.message.empty())
        return check.result.message;
    return check.outcome == CheckOutcome::Ok ? check.result.kernel
                                             : joinText(check.result.warnings, " ");
}

// People are shown what did not pass; the report and the other formats have every case.
int runSelfTests(const Arguments& arguments) {
    const std::filesystem::path path = arguments.value("--output").value_or("rafter-self-test.txt");
    requireWritable(path);
    const OutputFormat format = formatFrom(arguments);
    const bool forPeople = format == OutputFormat::Table;
    Names summaries;
    Names reports;
    std::vector<std::vector<Cell>> records;
    bool passed = true;
    for (const Target& target : targetsFrom(arguments)) {
        const SelfTest test = runSelfTest(target, longContext(arguments));
        passed = passed && test.passed();
        summaries.push_back(test.summary());
        reports.push_back(test.report());
        if (!forPeople)
            records.push_back(
                {"self-test", test.passed() ? "ok" : "failed", test.summary(), Cell()});
        for (const SelfTestCheck& check : test.checks) {
            if (!forPeople || check.outcome != CheckOutcome::Ok)
                records.push_back({check.kind, nameOf(check.outcome), detailOf(check), Cell()});
        }
    }
    writeFileAtomically(path, joinText(reports, "\n\n"));
    if (forPeople)
        printText(fmt::format("{}\nThe report, to attach to a bug, is {}.\n",
                              joinText(summaries, "\n"), path.string()));
    if (!records.empty())
        printTable(tableOf({{"item"}, {"status"}, {"detail"}, {"remedy"}}, std::move(records)),
                   format);
    return passed ? exitDone : exitCaseFailed;
}

int runDoctor(const Arguments& arguments) {
    if (arguments.has("--self-test"))
        return runSelfTests(arguments);
    if (arguments.has("--output"))
        throw InputError("-o names the report of --self-test, so give that too.");
    Findings findings;
    findings.add("rafter", true,
                 fmt::format("{} in {}", rafterVersion(), programDirectory().string()));
    checkUserData(arguments.environment->folder(), findings);
    try {
        findings.catalogue = arguments.environment->catalogue();
    } catch (const InputError& error) {
        findings.add("your devices", false, error.what(), "Correct the file, or remove it.");
    }
    for (Target target : targetsFrom(arguments)) {
        const bool every = target.on.empty() && target.workerPath.empty();
        Names ons = every ? workerNames() : Names{target.on};
        // Importing PyTorch takes seconds, and under a scheduler another job.
        if (every && target.python.empty())
            std::erase(ons, "torch");
        std::ranges::sort(ons);
        for (const std::string& on : ons) {
            target.on = on;
            checkWorker(target, arguments, findings);
        }
    }
    const OutputFormat format = formatFrom(arguments);
    std::vector<std::vector<Cell>> records;
    for (std::vector<Cell>& record : findings.records) {
        // For people a remedy gets a line of its own, under its problem.
        const Cell remedy =
            format == OutputFormat::Table ? std::exchange(record.back(), Cell()) : Cell();
        records.push_back(std::move(record));
        if (std::holds_alternative<std::string>(remedy))
            records.push_back({Cell(), Cell(), remedy});
    }
    printTable(tableOf({{"item"}, {"status"}, {"detail"}, {"remedy"}}, std::move(records)), format);
    return findings.anyWorker ? exitDone : exitCaseFailed;
}

} // namespace

Command doctorCommand() {
    return {
        "doctor",
        "Say which workers, devices and libraries were found, and how to get the rest",
        "",
        "",
        joinOptions(
            {targetOptions(),
             {{"--self-test", "", "Run and verify a small case of every kind, and write a report"},
              naming(FileUse::Replaces, {"--output",
                                         "FILE",
                                         "The self-test's report; by default rafter-self-test.txt",
                                         {},
                                         "-o"}),
              formatOption()}}),
        {"rafter doctor", "rafter doctor --self-test --via \"ssh gpu-box\""},
        runDoctor};
}

} // namespace rafter
