#pragma once

#include "core/base/file_descriptor.h"

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

namespace rafter {

// A program with its three streams piped. It and its children end with this object, or with the
// thread that made it. Waiting calls throw Cancelled soon after a stop is requested.
class ChildProcess {
public:
    using Clock = std::chrono::steady_clock;
    enum class Wait { Done, Closed, TimedOut };

    // Runs the arguments as they are, with no shell. `mayPrompt` leaves it in the terminal's
    // foreground, where ssh can ask for a password. Throws std::system_error if it cannot start.
    ChildProcess(const std::vector<std::string>& command, std::stop_token stop,
                 bool mayPrompt = false);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    Wait write(std::span<const std::byte> bytes, Clock::time_point deadline);
    Wait readLine(std::string& line, Clock::time_point deadline);
    void closeInput() { m_input.close(); }

    // Closes its input, gives it `patience` to exit, and ends it if it has not. Returns the exit
    // status, or 128 + the signal.
    int finish(Clock::duration patience);

    // The last lines that it wrote to stderr.
    std::string errorTail() const;

    std::function<void(const std::string& line)> onErrorLine;

private:
    // Waits briefly for any stream and takes what came. Returns whether input can be written.
    bool pump(bool wantsToWrite);
    void takeErrors();
    void throwIfStopped() const;
    bool exitsWithin(Clock::duration patience, bool heedStop);

    std::stop_token m_stop;
    int m_id = 0;
    bool m_ownsGroup = false;
    std::optional<int> m_exitStatus;
    FileDescriptor m_input;
    FileDescriptor m_output;
    FileDescriptor m_errors;
    std::string m_unreadOutput;
    std::size_t m_searchedBytes = 0;
    std::string m_errorLine;
    std::vector<std::string> m_lastErrors;
};

} // namespace rafter
