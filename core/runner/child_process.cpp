#include "core/runner/child_process.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <thread>

namespace rafter {
namespace {

using namespace std::chrono_literals;

constexpr int pollMilliseconds = 20;
constexpr std::size_t longestLineBytes = 256 << 20;

struct Ends {
    FileDescriptor ours;
    FileDescriptor theirs;
};

Ends pipeFromChild() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        throw std::system_error(errno, std::generic_category());
    return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

// A socket, since writing to one whose reader has died need not raise SIGPIPE.
Ends socketToChild() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw std::system_error(errno, std::generic_category());
    return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

// Closes the stream at its end.
void appendAvailable(FileDescriptor& stream, std::string& text) {
    std::array<char, 65536> buffer{};
    const ssize_t count = ::read(stream.get(), buffer.data(), buffer.size());
    if (count > 0)
        text.append(buffer.data(), count);
    else if (count == 0 || errno != EINTR)
        stream.close();
}

// The process and all that it has started, as far as /proc tells.
std::vector<pid_t> familyOf(pid_t process) {
    std::vector<pid_t> family{process};
    for (std::size_t index = 0; index < family.size(); ++index) {
        std::error_code gone;
        for (std::filesystem::directory_iterator
                 task("/proc/" + std::to_string(family[index]) + "/task", gone),
             end;
             task != end; task.increment(gone)) {
            std::ifstream children(task->path() / "children");
            for (pid_t child = 0; children >> child;)
                family.push_back(child);
        }
    }
    return family;
}

} // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command, std::stop_token stop,
                           bool mayPrompt)
    : m_stop(std::move(stop)),
      m_ownsGroup(!mayPrompt || !FileDescriptor(::open("/dev/tty", O_RDONLY | O_CLOEXEC))) {
    std::vector<char*> argv;
    argv.reserve(command.size() + 1);
    for (const std::string& argument : command)
        argv.push_back(const_cast<char*>(argument.c_str()));
    argv.push_back(nullptr);
    Ends input = socketToChild();
    Ends output = pipeFromChild();
    Ends errors = pipeFromChild();
    Ends startFailure = pipeFromChild();

    m_id = ::fork();
    if (m_id < 0)
        throw std::system_error(errno, std::generic_category());
    if (m_id == 0) {
        if (m_ownsGroup)
            ::setpgid(0, 0);
        ::prctl(PR_SET_PDEATHSIG, SIGTERM);
        ::dup2(input.theirs.get(), STDIN_FILENO);
        ::dup2(output.theirs.get(), STDOUT_FILENO);
        ::dup2(errors.theirs.get(), STDERR_FILENO);
        ::execvp(argv[0], argv.data());
        const int reason = errno;
        ::_exit(::write(startFailure.theirs.get(), &reason, sizeof reason) > 0 ? 127 : 126);
    }
    startFailure.theirs.close();
    if (int reason = 0; ::read(startFailure.ours.get(), &reason, sizeof reason) > 0) {
        ::waitpid(m_id, nullptr, 0);
        throw std::system_error(reason, std::generic_category());
    }
    m_input = std::move(input.ours);
    m_output = std::move(output.ours);
    m_errors = std::move(errors.ours);
}

ChildProcess::~ChildProcess() {
    onErrorLine = nullptr;
    finish(0s);
}

void ChildProcess::throwIfStopped() const {
    if (m_stop.stop_requested())
        throw Cancelled();
}

void ChildProcess::takeErrors() {
    constexpr std::size_t linesKept = 4;
    appendAvailable(m_errors, m_errorLine);
    if (!m_errors || m_errorLine.size() > 65536)
        m_errorLine += '\n';
    std::vector<std::string_view> lines = splitText(m_errorLine, '\n');
    const std::string unfinished(lines.back());
    lines.pop_back();
    for (const std::string_view line : lines) {
        if (trimmed(line).empty())
            continue;
        if (m_lastErrors.size() == linesKept)
            m_lastErrors.erase(m_lastErrors.begin());
        m_lastErrors.push_back(elided(trimmed(line), 300));
        if (onErrorLine)
            onErrorLine(m_lastErrors.back());
    }
    m_errorLine = unfinished;
}

bool ChildProcess::pump(bool wantsToWrite) {
    const bool hasRoom = m_unreadOutput.size() <= longestLineBytes;
    std::array<pollfd, 3> streams = {{{hasRoom ? m_output.get() : -1, POLLIN, 0},
                                      {m_errors.get(), POLLIN, 0},
                                      {wantsToWrite ? m_input.get() : -1, POLLOUT, 0}}};
    if (::poll(streams.data(), streams.size(), pollMilliseconds) <= 0)
        return false;
    if (streams[0].revents != 0)
        appendAvailable(m_output, m_unreadOutput);
    if (streams[1].revents != 0)
        takeErrors();
    return streams[2].revents != 0;
}

ChildProcess::Wait ChildProcess::write(std::span<const std::byte> bytes,
                                       Clock::time_point deadline) {
    while (!bytes.empty()) {
        throwIfStopped();
        if (Clock::now() > deadline)
            return Wait::TimedOut;
        if (!pump(true))
            continue;
        const ssize_t count =
            ::send(m_input.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count >= 0)
            bytes = bytes.subspan(count);
        else if (errno != EAGAIN && errno != EINTR)
            return Wait::Closed;
    }
    return Wait::Done;
}

ChildProcess::Wait ChildProcess::readLine(std::string& line, Clock::time_point deadline) {
    for (;; pump(false)) {
        throwIfStopped();
        const std::size_t end = m_unreadOutput.find('\n', m_searchedBytes);
        m_searchedBytes = m_unreadOutput.size();
        if (end != std::string::npos || m_unreadOutput.size() > longestLineBytes) {
            line = m_unreadOutput.substr(0, end);
            m_unreadOutput.erase(0, line.size() + 1);
            m_searchedBytes = 0;
            return Wait::Done;
        }
        if (!m_output) {
            // Ctrl-C reaches a launcher in the foreground as well, perhaps before it reaches us.
            if (!m_ownsGroup)
                std::this_thread::sleep_for(100ms);
            throwIfStopped();
            return Wait::Closed;
        }
        if (Clock::now() > deadline)
            return Wait::TimedOut;
    }
}

bool ChildProcess::exitsWithin(Clock::duration patience, bool heedStop) {
    const Clock::time_point deadline = Clock::now() + patience;
    for (;;) {
        // Not reaped yet, so that its group's id cannot pass to another process before the kill.
        siginfo_t exited{};
        if (::waitid(P_PID, m_id, &exited, WEXITED | WNOHANG | WNOWAIT) != 0 || exited.si_pid != 0)
            return true;
        if (Clock::now() >= deadline || (heedStop && m_stop.stop_requested()))
            return false;
        if (m_output || m_errors)
            pump(false);
        else
            std::this_thread::sleep_for(2ms);
    }
}

int ChildProcess::finish(Clock::duration patience) {
    if (m_exitStatus)
        return *m_exitStatus;
    m_input.close();
    std::vector<pid_t> victims{m_ownsGroup ? -m_id : m_id};
    const auto signalAll = [&](int number) {
        for (const pid_t victim : victims)
            ::kill(victim, number);
    };
    if (!exitsWithin(patience, true)) {
        if (!m_ownsGroup)
            victims = familyOf(m_id);
        // A launcher needs a moment to cancel its job; a worker exits when its output closes.
        m_output.close();
        signalAll(SIGTERM);
        exitsWithin(400ms, false);
    }
    signalAll(SIGKILL);
    int status = SIGKILL;
    // A process that is stuck in a driver outlasts even that, and must not hold up Stop.
    if (exitsWithin(300ms, false))
        ::waitpid(m_id, &status, 0);
    else
        std::thread([id = m_id] { ::waitpid(id, nullptr, 0); }).detach();
    for (int reads = 0; m_errors && reads < 4; ++reads)
        pump(false);
    m_exitStatus = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return *m_exitStatus;
}

std::string ChildProcess::errorTail() const {
    return joinText(m_lastErrors, " / ");
}

} // namespace rafter
