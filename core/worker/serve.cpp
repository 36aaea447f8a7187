#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/quant/sqnr.h"
#include "core/worker/backend.h"
#include "core/worker/host_gpu.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <thread>

namespace rafter {
namespace {

constexpr int exitDeviceLost = 3;

// Owns the real stdout. Libraries that print there reach stderr instead of the protocol.
class ReplyChannel {
public:
    ReplyChannel() : m_stream(::fdopen(::dup(STDOUT_FILENO), "w")) {
        if (!m_stream)
            fail();
        ::dup2(STDERR_FILENO, STDOUT_FILENO);
        std::signal(SIGPIPE, SIG_IGN);
        // Behind ssh no signal arrives when the link drops, only a closed pipe. The end of stdin
        // means nothing: a job file ends long before its work does.
        std::thread([descriptor = ::fileno(m_stream)] {
            pollfd output{descriptor, 0, 0};
            while (::poll(&output, 1, -1) <= 0) {
            }
            std::_Exit(EXIT_FAILURE);
        }).detach();
    }

    void send(const Reply& reply) {
        const std::string line = encode(reply) + "\n";
        if (std::fputs(line.c_str(), m_stream) < 0 || std::fflush(m_stream) != 0)
            fail();
    }

private:
    [[noreturn]] static void fail() {
        std::perror("Cannot write a reply");
        std::_Exit(EXIT_FAILURE);
    }

    std::FILE* m_stream;
};

MeasureReply answerMeasure(Backend& backend, const MeasureRequest& request) {
    MeasureReply reply{.options = request.options};
    try {
        const Workload& workload = request.workload;
        if (workload.op() == Operation::Attention)
            throw Unsupported("the PyTorch worker measures attention: add provider=torch");
        if (!workload.isProduct() && workload.op() != Operation::Observer &&
            workload.op() != Operation::Quantize)
            throw Unsupported(fmt::format("`{}` rows have no code to run: import their times",
                                          nameOf(workload.op())));
        if (workload.hasAddend())
            throw Unsupported("no worker adds a matrix: add addend=0 to time the product alone");
        reply.result = backend.measure(workload, request.options, reply.trace);
    } catch (const Unsupported& error) {
        reply.result = {.status = Status::Unsupported, .message = error.what()};
    } catch (const DeviceLost& error) {
        reply.result = {.status = Status::Failed, .message = error.what()};
        reply.exiting = true;
    } catch (const std::bad_alloc&) {
        reply.result = {.status = Status::Failed, .message = "the worker ran out of memory"};
    } catch (const std::exception& error) {
        reply.result = {.status = Status::Failed, .message = error.what()};
    }
    reply.result.workload = request.workload;
    reply.result.sqnrDb = sqnrDb(request.workload);
    return reply;
}

Observation answerObserve(Backend& backend, const ObserveRequest& request) {
    const auto size = static_cast<std::size_t>(request.byteCount);
    std::unique_ptr<char[]> batch;
    try {
        batch = std::make_unique_for_overwrite<char[]>(size);
    } catch (const std::bad_alloc&) {
        std::cin.ignore(request.byteCount);
        throw Unsupported("the tensor does not fit in the worker's memory");
    }
    if (!std::cin.read(batch.get(), request.byteCount))
        throw InputError("The input ended inside a tensor.");
    return backend.observe(request, std::as_bytes(std::span(batch.get(), size)));
}

int answerRequests(Backend& backend, ReplyChannel& channel) {
    for (std::string line; std::getline(std::cin, line);) {
        if (trimmed(line).empty())
            continue;
        Reply reply;
        bool lost = false;
        try {
            reply.id = idOfRequest(line);
            const Request request = decodeRequest(line);
            if (const auto* measure = std::get_if<MeasureRequest>(&request.body))
                lost = reply.body.emplace<MeasureReply>(answerMeasure(backend, *measure)).exiting;
            else if (const auto* observe = std::get_if<ObserveRequest>(&request.body))
                reply.body = answerObserve(backend, *observe);
            else
                reply.body = RoofsReply{backend.measureRoofs()};
        } catch (const DeviceBusy& error) {
            reply.body = RoofsReply{.problem = error.what()};
        } catch (const std::exception& error) {
            lost = dynamic_cast<const DeviceLost*>(&error) != nullptr;
            reply.body = ErrorReply{error.what()};
        }
        channel.send(reply);
        if (lost)
            std::_Exit(exitDeviceLost);
    }
    return EXIT_SUCCESS;
}

} // namespace

int serve(int argc, char** argv, const std::function<std::unique_ptr<Backend>(int)>& makeBackend) {
    reserveStandardDescriptors();
    const std::vector<std::string_view> arguments(argv + 1, argv + argc);
    const auto index = arguments.size() == 2 && arguments[0] == "--device"
                           ? parseInteger(arguments[1])
                           : std::nullopt;
    if (!arguments.empty() && !(index && *index >= 0 && *index < 1024)) {
        const bool asked = arguments[0] == "--help" || arguments[0] == "--version";
        fmt::print(
            asked ? stdout : stderr,
            "Rafter {} worker. It answers JSON lines on stdin, and is normally started by rafter.\n"
            "Usage: {} [--device N] < JOB > RESULTS\n"
            "`rafter job` writes a job, and `rafter import` reads the results.\n",
            rafterVersion(), argv[0]);
        return asked ? EXIT_SUCCESS : 2;
    }

    // It would answer its own replies until the disk was full.
    if (std::error_code ignored; std::filesystem::is_regular_file("/dev/stdin", ignored) &&
                                 isSameFile("/dev/stdin", "/dev/stdout")) {
        fmt::print(stderr,
                   "The job and the results are the same file. Write the results to another.\n");
        return 2;
    }
    std::ios::sync_with_stdio(false);
    ReplyChannel channel;
    std::unique_ptr<Backend> backend;
    Hello hello;
    try {
        backend = makeBackend(static_cast<int>(index.value_or(0)));
        hello = backend->hello();
    } catch (const std::exception& error) {
        hello.problem = error.what();
    }
    hello.version = rafterVersion();
    hello.host = hostName();
    hello.hostGpu =
        hello.devices.empty() || hello.devices.front().isCpu() ? findHostGpu() : HostGpu::Device;
    channel.send({0, hello});
    return hello.problem.empty() ? answerRequests(*backend, channel) : EXIT_FAILURE;
}

} // namespace rafter
