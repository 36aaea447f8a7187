#include "core/runner/connection.h"

#include "core/base/error.h"
#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/runner/install.h"
#include "core/runner/torch_target.h"
#include "core/runner/worker_commands.h"

#include <fmt/format.h>

#include <csignal>
#include <cstring>
#include <system_error>

namespace rafter {
namespace {

using namespace std::chrono_literals;

constexpr int bannerLinesShown = 5;

// A banner that lacks its last newline runs into the greeting.
std::optional<Hello> helloIn(const std::string& line) {
    const std::size_t start = line.find("{\"");
    if (start == std::string::npos)
        return std::nullopt;
    try {
        const Reply reply = decodeReply(std::string_view(line).substr(start));
        const auto* hello = std::get_if<Hello>(&reply.body);
        return hello ? std::optional(*hello) : std::nullopt;
    } catch (const InputError& error) {
        if (line.find("\"hello\"") != std::string::npos &&
            line.find("\"protocol\"") != std::string::npos)
            throw WorkerUnavailable(std::string("The worker's greeting cannot be read: ") +
                                    error.what());
        return std::nullopt;
    }
}

std::string asSentence(const std::string& text) {
    return text.ends_with('.') ? text : text + '.';
}

[[noreturn]] void throwEarlyExit(ChildProcess& process, const Target& target) {
    const int status = process.finish(2s);
    const std::string errors = process.errorTail();
    const std::string where = describeTarget(target);
    const auto says = [&](std::string_view text) { return errors.find(text) != std::string::npos; };
    // A copy that was cut short dies without a word, or the loader names one of its libraries.
    if (canInstallWorker(target) && !says("GLIBC") &&
        (errors.empty() || says(fmt::format("{}/lib/", installedWorkerFolder))))
        throw WorkerMissing(fmt::format("The worker on {} may be damaged: the command {}", where,
                                        asSentence(describeExit(process))));
    if (says("GLIBC"))
        throw SystemTooOld(fmt::format("The worker on {} lacks a library: {}", where, errors));
    if (says("error while loading shared libraries"))
        throw LibraryMissing(fmt::format("The worker on {} lacks a library: {}", where, errors));
    // A part of the launcher can be missing too, and no copy of the worker would help.
    const bool namesWorker = says(
        target.workerPath.empty() ? "rafter-"
                                  : std::filesystem::path(target.workerPath).filename().string());
    if (namesWorker ? status == 127 || says("not found") || says("No such file")
                    : status == 127 && errors.empty())
        throw WorkerMissing(fmt::format("No worker was found on {} ({}).", where, errors));
    throw WorkerUnavailable(fmt::format("No worker answered on {}: the command {}", where,
                                        asSentence(describeExit(process))));
}

// A launcher may wait in a queue for hours, so unless the user sets a time limit only a local
// worker has one.
Hello awaitHello(ChildProcess& process, const Target& target, const NoteHandler& onNote) {
    constexpr auto localLimit = 60s;
    const auto started = ChildProcess::Clock::now();
    int bannerLines = 0;
    // A note would overwrite ssh's prompt for a password.
    const bool mayBeAsking = usesSsh(splitLauncher(target.via));
    std::chrono::seconds nextNote = mayBeAsking ? 30s : 5s;
    const auto limit =
        std::chrono::duration_cast<ChildProcess::Clock::duration>(std::chrono::duration<double>(
            target.timeoutSeconds > 0 ? std::min(target.timeoutSeconds, 1e8) : 1e8));
    for (std::string line;;) {
        const ChildProcess::Wait outcome =
            process.readLine(line, std::min(started + nextNote, started + limit));
        if (outcome == ChildProcess::Wait::Closed)
            throwEarlyExit(process, target);
        if (outcome == ChildProcess::Wait::Done) {
            if (std::optional<Hello> hello = helloIn(line))
                return std::move(*hello);
            if (!trimmed(line).empty() && ++bannerLines <= bannerLinesShown)
                onNote(
                    fmt::format("{} says: {}", describeTarget(target), elided(trimmed(line), 200)));
        }
        if (ChildProcess::Clock::now() >= started + limit)
            throw WorkerUnavailable(fmt::format("The worker on {} did not respond within {:g} s.",
                                                describeTarget(target), target.timeoutSeconds));
        if (ChildProcess::Clock::now() < started + nextNote)
            continue;
        if (target.via.empty() && nextNote >= localLimit)
            throw WorkerUnavailable(
                fmt::format("The worker did not respond within {} s.", nextNote.count()));
        onNote(fmt::format("Still waiting for the worker on {} after {} s{}{}.",
                           describeTarget(target), nextNote.count(),
                           target.via.empty() ? "" : "; it may be in a queue",
                           mayBeAsking ? ", or asking for a password" : ""));
        nextNote += std::min<std::chrono::seconds>(2 * nextNote, 300s);
    }
}

std::string insteadOfTheCpu(const std::string& whyNoGpu) {
    return fmt::format("There is a GPU, but Rafter cannot use it. {} To measure the CPU instead, "
                       "choose it: --on cpu.",
                       asSentence(whyNoGpu));
}

void requireUsable(const Hello& hello, const Target& target) {
    if (hello.protocol != protocolVersion)
        throw WorkerMissing(fmt::format(
            "The worker on {} is {} than this Rafter: it speaks protocol {}, not {}. "
            "Put the worker of Rafter {} there.",
            describeTarget(target), hello.protocol < protocolVersion ? "older" : "newer",
            hello.protocol, protocolVersion, rafterVersion()));
    if (hello.problem.empty())
        return;
    const std::string problem = fmt::format("{} cannot measure on {}: {}", hello.worker,
                                            describeTarget(target), asSentence(hello.problem));
    if (hello.hostGpu == HostGpu::Device && target.on.empty())
        throw GpuUnusable(insteadOfTheCpu(problem));
    throw NoDevice(problem);
}

// The second greeting lists the file's providers too.
void loadKernels(Connection& connection, const Target& target, const NoteHandler& onNote) {
    const std::string line = encode(target.kernels.value()) + "\n";
    connection.process->write(std::as_bytes(std::span(line)), ChildProcess::Clock::now() + 600s);
    connection.hello = awaitHello(*connection.process, target, onNote);
    if (!connection.hello.problem.empty())
        throw InputError(asSentence(connection.hello.problem));
}

Connection connectToChoice(const WorkerChoice& choice, const Target& target,
                           const std::stop_token& stop, const NoteHandler& onNote) {
    for (const std::vector<std::string>& command : choice.commands) {
        try {
            return connectWith(command, target, stop, onNote);
        } catch (const WorkerMissing&) {
            if (&command == &choice.commands.back())
                throw;
        }
    }
    throw WorkerMissing(choice.program + " is not installed beside rafter or on PATH.");
}

} // namespace

std::string describeExit(ChildProcess& process) {
    const int status = process.finish(2s);
    const bool signalled = status > 128 && status < 128 + SIGRTMIN;
    const std::string errors = process.errorTail();
    return (signalled ? fmt::format("was ended by a signal ({})", ::strsignal(status - 128))
                      : fmt::format("exited with status {}", status)) +
           (errors.empty() ? "" : ": " + errors);
}

Connection connectWith(const std::vector<std::string>& command, const Target& target,
                       const std::stop_token& stop, const NoteHandler& onNote) {
    Connection connection{command};
    try {
        connection.process = std::make_unique<ChildProcess>(command, stop, !target.via.empty());
    } catch (const std::system_error& error) {
        const char* what = command.front() == target.python ? "Python" : "worker";
        throw WorkerUnavailable(fmt::format("Cannot start the {} '{}': {}.",
                                            target.via.empty() ? what : "launcher", command.front(),
                                            error.code().message()));
    }
    // On stderr, schedulers report a job's place in the queue, and ssh asks for a second factor.
    connection.process->onErrorLine = [onNote, spare = target.via.empty() ? 0 : bannerLinesShown](
                                          const std::string& line) mutable {
        if (line.find("rafter-") != std::string::npos)
            return;
        if (line.find("queue") != std::string::npos || line.find("allocat") != std::string::npos ||
            spare-- > 0)
            onNote(elided(line, 300));
    };
    connection.hello = awaitHello(*connection.process, target, onNote);
    connection.process->onErrorLine = nullptr;
    requireUsable(connection.hello, target);
    if (target.kernels && connection.hello.worker == torchProgram)
        loadKernels(connection, target, onNote);
    if (connection.hello.version == rafterVersion())
        return connection;
    const std::string mismatch =
        fmt::format("The worker on {} is from Rafter {}, and this is {}.", describeTarget(target),
                    elided(connection.hello.version, 40), rafterVersion());
    if (target.needsThisVersion && !localWorkerPath(connection.hello.worker).empty())
        throw WorkerMissing(mismatch);
    onNote(mismatch);
    return connection;
}

Connection connectTo(const Target& target, const std::stop_token& stop, const NoteHandler& onNote) {
    const std::vector<WorkerChoice> choices = workerChoices(target);
    std::string whyNoGpu;
    bool lacksGpuWorker = false;
    for (const WorkerChoice& choice : std::span(choices).first(choices.size() - 1)) {
        try {
            return connectToChoice(choice, target, stop, onNote);
        } catch (const NoDevice& error) {
            whyNoGpu = error.what();
        } catch (const LibraryMissing& error) {
            whyNoGpu = error.what();
        } catch (const WorkerMissing& error) {
            if (target.needsThisVersion && !localWorkerPath(choice.program).empty())
                throw;
            whyNoGpu = error.what();
            lacksGpuWorker = true;
        }
    }
    Connection connection = connectToChoice(choices.back(), target, stop, onNote);
    if (whyNoGpu.empty())
        return connection;
    if (connection.hello.hostGpu == HostGpu::Device) {
        if (lacksGpuWorker)
            throw WorkerMissing(insteadOfTheCpu(whyNoGpu));
        throw GpuUnusable(insteadOfTheCpu(whyNoGpu));
    }
    // Only on this machine, with no sign of a GPU or of its driver, is the CPU no surprise.
    const bool hasNoDriver = lacksGpuWorker || whyNoGpu.find(noNvidiaDriver) != std::string::npos;
    if (!target.via.empty() || connection.hello.hostGpu == HostGpu::Card || !hasNoDriver)
        onNote("Using the CPU. " + whyNoGpu);
    return connection;
}

} // namespace rafter
