#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/device/device_identity.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/omissions.h"
#include "core/io/read/text/text_input.h"
#include "core/protocol/messages.h"

#include <fmt/format.h>

// What a worker printed in a batch job, among whatever else the job printed.
namespace rafter {
namespace {

class WorkerLineReader {
public:
    explicit WorkerLineReader(const ImportJob& job) : m_job(job) {}

    void addLine(std::string_view line, const std::string& place) {
        // A scheduler may put the task's number in front.
        const std::size_t start = line.find("{\"");
        if (start == line.npos || !containsText(line, "\"type\""))
            return noteIfCutOff(line, place);
        std::optional<Reply> reply;
        try {
            reply = decodeReply(line.substr(start));
        } catch (const InputError& error) {
            if (containsAny(line, {"\"result\"", "\"roofs\"", "\"hello\""}))
                m_skipped.add(
                    fmt::format("it is cut off or damaged. {}", elided(error.what(), 120)), place);
            return;
        }
        if (const auto* hello = std::get_if<Hello>(&reply->body))
            greet(*hello, place);
        else if (const auto* error = std::get_if<ErrorReply>(&reply->body))
            m_skipped.add("the worker reported: " + elided(error->message, 300), place);
        else if (!m_hello)
            m_skipped.add("no greeting before it says which device it is from.", place);
        else if (const auto* roofs = std::get_if<RoofsReply>(&reply->body))
            addRoofs(*roofs);
        else if (auto* measured = std::get_if<MeasureReply>(&reply->body))
            addResult(*measured);
    }

    Measurements finish() {
        m_skipped.appendTo(m_read.notes, "line", "lines");
        if (m_read.devices.empty())
            failWithNotes(m_job.source.name + " holds no results or roofs from a worker.",
                          m_read.notes);
        return std::move(m_read);
    }

private:
    void noteIfCutOff(std::string_view line, const std::string& place) {
        if (containsText(line, "{\"exiting\""))
            m_skipped.add("it is cut off.", place);
    }

    void greet(const Hello& hello, const std::string& place) {
        m_hello.reset();
        if (hello.protocol != protocolVersion)
            throw InputError(
                fmt::format("{}, {}: the worker speaks protocol {}, and this Rafter {}. "
                            "Import it with Rafter {}.",
                            m_job.source.name, place, hello.protocol, protocolVersion,
                            elided(hello.version, 20)));
        if (!hello.problem.empty())
            return m_skipped.add("the worker could not measure: " + elided(hello.problem, 300),
                                 place);
        m_hello = hello;
        Device reported = hello.devices.at(hello.deviceIndex);
        if (reported.isCpu() && !hello.host.empty() && hello.host != hostName())
            reported.id = remoteCpuId(hello.host);
        m_device = m_job.options.device.value_or(
            identifyDevice(reported, m_job.catalogue, m_read.devices));
    }

    void addRoofs(const RoofsReply& reply) {
        if (reply.problem.empty())
            setMeasuredRoofs(m_device, reply.roofs);
        else
            addOnce(m_read.notes,
                    "The roofs were not measured: " + elided(reply.problem, 200) + ".");
        putById(m_read.devices, m_device);
    }

    // A worker that was restarted goes on in the same run.
    void addResult(MeasureReply& reply) {
        const Conditions conditions = conditionsOf(*m_hello, reply.options);
        if (m_read.runs.empty() || m_read.runs.back().info.conditions != conditions ||
            m_read.runs.back().info.deviceId != m_device.id) {
            RunInfo info = runInfoFor(RunKind::Measured, m_job.source);
            info.deviceId = m_device.id;
            info.conditions = conditions;
            m_read.runs.push_back({std::move(info)});
            putById(m_read.devices, m_device);
        }
        m_read.workloads.push_back(reply.result.workload);
        m_read.runs.back().results.push_back(std::make_shared<Result>(std::move(reply.result)));
    }

    const ImportJob& m_job;
    Measurements m_read;
    Omissions m_skipped;
    std::optional<Hello> m_hello;
    Device m_device;
};

} // namespace

Measurements readWorkerLines(const ImportJob& job) {
    const std::string text = readText(job.source);
    WorkerLineReader reader(job);
    std::string_view rest = text;
    for (std::size_t number = 1; !rest.empty(); ++number) {
        if (number % 1024 == 0)
            job.report(1 - static_cast<double>(rest.size()) / static_cast<double>(text.size()));
        reader.addLine(takeLine(rest), fmt::format("line {}", number));
    }
    return reader.finish();
}

} // namespace rafter
