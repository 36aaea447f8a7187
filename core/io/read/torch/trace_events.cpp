#include "core/io/read/torch/trace_events.h"

#include "core/base/text.h"
#include "core/io/read/text/byte_stream.h"
#include "core/io/read/text/json_input.h"
#include "core/io/read/text/text_input.h"
#include "core/io/read/torch/trace_operators.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <istream>
#include <unordered_map>

namespace rafter {
namespace {

class RepairedTraceBuffer : public std::streambuf {
public:
    RepairedTraceBuffer(const Source& source, const Progress& progress)
        : m_source(source), m_progress(progress), m_stream(source), m_repair(source.name) {
        limit::require(m_stream.storedBytes(), limit::traceBytes, "bytes", source.name);
    }

protected:
    int_type underflow() override {
        m_repaired.clear();
        while (m_repaired.empty() && !m_ended) {
            const std::string_view piece = m_stream.next();
            m_ended = piece.empty();
            limit::require(m_bytes += piece.size(), limit::traceBytes, "bytes", m_source.name);
            m_repair.append(piece, m_repaired);
            if (m_progress)
                m_progress(m_stream.fractionRead());
        }
        setg(m_repaired.data(), m_repaired.data(), m_repaired.data() + m_repaired.size());
        return m_repaired.empty() ? traits_type::eof() : traits_type::to_int_type(m_repaired[0]);
    }

private:
    const Source& m_source;
    const Progress& m_progress;
    ByteStream m_stream;
    JsonRepair m_repair;
    std::string m_repaired;
    std::size_t m_bytes = 0;
    bool m_ended = false;
};

enum class TraceField {
    None,
    Phase,
    Category,
    Name,
    Process,
    Thread,
    Start,
    Duration,
    Id,
    Arguments,
    ExternalId,
    Correlation,
    Device,
    Dims,
    Strides,
    Types,
    Values
};

TraceField traceFieldNamed(const std::string& key, bool inArguments) {
    using enum TraceField;
    static const std::unordered_map<std::string, TraceField> ofEvent = {
        {"ph", Phase}, {"cat", Category}, {"name", Name}, {"pid", Process},   {"tid", Thread},
        {"ts", Start}, {"dur", Duration}, {"id", Id},     {"args", Arguments}};
    static const std::unordered_map<std::string, TraceField> ofArguments = {
        {"External id", ExternalId}, {"external id", ExternalId}, {"correlation", Correlation},
        {"device", Device},          {"Input Dims", Dims},        {"Input dims", Dims},
        {"Input Strides", Strides},  {"Input type", Types},       {"Concrete Inputs", Values}};
    const auto& fields = inArguments ? ofArguments : ofEvent;
    const auto found = fields.find(key);
    return found == fields.end() ? None : found->second;
}

struct RawEvent {
    std::string phase, category, process, thread;
    OperatorCall call;
    double start = 0;
    double duration = 0;
    std::int64_t id = 0;
    std::int64_t externalId = 0;
    std::int64_t correlation = 0;
    std::optional<std::int64_t> device;
};

// Keeps what linking needs of each event, and each distinct name once.
class EventKeeper {
public:
    explicit EventKeeper(const std::string& sourceName) : m_sourceName(sourceName) {}

    void addDevice(const RawEvent& entry) {
        if (m_kept.deviceNames.size() < 1024)
            m_kept.deviceNames[static_cast<std::int32_t>(entry.id)] = entry.call.name;
    }

    void addEvent(RawEvent& event) {
        constexpr double latestMicroseconds = 1e19;
        if (event.phase != "X" || event.duration < 0 ||
            std::abs(event.start) + event.duration > latestMicroseconds)
            return;
        const std::string category = lowerCase(event.category);
        const double middle = event.start + event.duration / 2;
        if (isOneOf(category, {"cpu_op", "operator"})) {
            const std::uint32_t thread = threadOf(event);
            m_kept.operators.push_back({event.externalId, middle, thread});
            if (isProductOperator(event.call.name))
                m_kept.products.push_back({event.start, event.duration, thread,
                                           indexOf(m_calls, event.call, bytesOf(event.call))});
        } else if (isOneOf(category, {"cuda_runtime", "cuda_driver", "runtime", "xpu_runtime"})) {
            m_kept.launches.push_back({event.correlation, middle, threadOf(event)});
            m_kept.usesGraphs |= containsText(event.call.name, "GraphLaunch");
        } else if (isOneOf(category, {"kernel", "gpu_memset", "memset", "gpu_memcpy", "memcpy"})) {
            const std::int64_t device =
                event.device.value_or(parseInteger(event.process).value_or(0));
            m_kept.gpuEvents.push_back(
                {event.start, event.duration, event.correlation, event.externalId,
                 indexOf(m_kernelNames, event.call.name, event.call.name.size()),
                 static_cast<std::int32_t>(device), category == "kernel"});
        }
        limit::require(m_kept.operators.size() + m_kept.launches.size() + m_kept.gpuEvents.size(),
                       limit::traceEvents, "operators, launches and GPU events", m_sourceName);
    }

    TraceEvents finish() {
        m_kept.calls.resize(m_calls.size());
        for (const auto& [call, index] : m_calls)
            m_kept.calls[index] = call;
        m_kept.kernelNames.resize(m_kernelNames.size());
        for (const auto& [name, index] : m_kernelNames)
            m_kept.kernelNames[index] = name;
        return std::move(m_kept);
    }

private:
    static std::size_t bytesOf(const OperatorCall& call) {
        return 100 * (call.dims.size() + call.strides.size() + call.values.size());
    }

    template <typename Key>
    std::uint32_t indexOf(std::map<Key, std::uint32_t>& indices, const Key& key,
                          std::size_t bytes) {
        constexpr std::size_t entryBytes = 100;
        const auto [entry, isNew] =
            indices.try_emplace(key, static_cast<std::uint32_t>(indices.size()));
        if (isNew)
            limit::require(m_nameBytes += bytes + entryBytes, limit::traceNameBytes,
                           "bytes of distinct names and shapes", m_sourceName);
        return entry->second;
    }

    std::uint32_t threadOf(const RawEvent& event) {
        const std::string key = event.process + "/" + event.thread;
        return indexOf(m_threads, key, key.size());
    }

    const std::string& m_sourceName;
    TraceEvents m_kept;
    std::map<OperatorCall, std::uint32_t> m_calls;
    std::map<std::string, std::uint32_t> m_kernelNames;
    std::map<std::string, std::uint32_t> m_threads;
    std::size_t m_nameBytes = 0;
};

// nlohmann's SAX interface. Levels count from the list: 1 is in an event, 2 in its args, 3 in a
// list of inputs, 4 in one input's extents.
class TraceHandler {
public:
    explicit TraceHandler(const std::string& sourceName)
        : m_sourceName(sourceName), m_keeper(sourceName) {}

    TraceEvents finish() { return m_keeper.finish(); }

    bool null() { return true; }
    bool boolean(bool) { return true; }
    bool binary(nlohmann::json::binary_t&) { return true; }
    bool number_integer(std::int64_t value) { return number(static_cast<double>(value), value); }
    bool number_unsigned(std::uint64_t value) {
        return number(static_cast<double>(value), static_cast<std::int64_t>(value));
    }
    bool number_float(double value, const std::string&) {
        return number(value, std::abs(value) < 0x1p62 ? static_cast<std::int64_t>(value) : 0);
    }

    bool string(std::string& text) {
        using enum TraceField;
        if (m_field == None)
            return true;
        if (m_field == Types || m_field == Values) {
            auto& list = m_field == Types ? m_event.call.types : m_event.call.values;
            if (level() == 3 && list.size() < mostInputs)
                list.push_back(text.substr(0, longestValue));
        } else if (std::string* target = textField()) {
            *target = text;
        } else if (const std::optional<double> value = parseNumber(text)) {
            number_float(*value, text);
        }
        return true;
    }

    bool key(std::string& text) {
        if (m_list == List::None) {
            if (m_depth == 1)
                m_topKey = text;
        } else if (level() == 1) {
            m_field = traceFieldNamed(text, false);
            m_inArguments = m_field == TraceField::Arguments;
        } else {
            m_field =
                level() == 2 && m_inArguments ? traceFieldNamed(text, true) : TraceField::None;
        }
        return true;
    }

    bool start_object(std::size_t) {
        if (++m_depth; m_list != List::None && level() == 1)
            m_event = {};
        return true;
    }

    bool end_object() {
        if (m_list == List::Events && level() == 1)
            m_keeper.addEvent(m_event);
        else if (m_list == List::Devices && level() == 1)
            m_keeper.addDevice(m_event);
        m_field = TraceField::None;
        --m_depth;
        return true;
    }

    bool start_array(std::size_t) {
        ++m_depth;
        if (m_list == List::None && m_depth <= 2) {
            m_list = m_depth == 1 || m_topKey == "traceEvents" ? List::Events
                     : m_topKey == "deviceProperties"          ? List::Devices
                                                               : List::None;
            m_listDepth = m_depth;
        } else if (auto* inputs = extentsField();
                   inputs && level() == 4 && inputs->size() < mostInputs) {
            inputs->emplace_back();
        }
        return true;
    }

    bool end_array() {
        if (level() == 0)
            m_list = List::None;
        --m_depth;
        return true;
    }

    bool parse_error(std::size_t, const std::string&, const std::exception& error) {
        failOnJson(error, m_sourceName);
    }

private:
    enum class List { None, Events, Devices };
    static constexpr std::size_t mostInputs = 16;
    static constexpr std::size_t longestValue = 100;

    int level() const { return m_depth - m_listDepth; }

    std::string* textField() {
        switch (m_field) {
        case TraceField::Phase:
            return &m_event.phase;
        case TraceField::Category:
            return &m_event.category;
        case TraceField::Name:
            return &m_event.call.name;
        case TraceField::Process:
            return &m_event.process;
        case TraceField::Thread:
            return &m_event.thread;
        default:
            return nullptr;
        }
    }

    std::vector<std::vector<std::int64_t>>* extentsField() {
        return m_field == TraceField::Dims      ? &m_event.call.dims
               : m_field == TraceField::Strides ? &m_event.call.strides
                                                : nullptr;
    }

    bool number(double value, std::int64_t whole) {
        using enum TraceField;
        if (m_field == Start)
            m_event.start = value;
        else if (m_field == Duration)
            m_event.duration = value;
        else if (m_field == Id)
            m_event.id = whole;
        else if (m_field == ExternalId)
            m_event.externalId = whole;
        else if (m_field == Correlation)
            m_event.correlation = whole;
        else if (m_field == Device)
            m_event.device = whole;
        else if (std::string* target = textField())
            *target = std::to_string(whole);
        else if (auto* inputs = extentsField();
                 inputs && level() == 4 && !inputs->empty() && inputs->back().size() < mostInputs)
            inputs->back().push_back(whole);
        return true;
    }

    const std::string& m_sourceName;
    EventKeeper m_keeper;
    RawEvent m_event;
    std::string m_topKey;
    List m_list = List::None;
    TraceField m_field = TraceField::None;
    int m_depth = 0;
    int m_listDepth = 0;
    bool m_inArguments = false;
};

TraceEvents streamTraceEvents(const Source& source, const Progress& progress) {
    RepairedTraceBuffer buffer(source, progress);
    std::istream stream(&buffer);
    TraceHandler handler(source.name);
    nlohmann::json::sax_parse(stream, &handler);
    return handler.finish();
}

} // namespace

TraceEvents readTraceEvents(const Source& source, const Progress& progress) {
    if (isWrappedText(ByteStream(source).next()))
        return streamTraceEvents(Source::pasted(readText(source), source.name), progress);
    return streamTraceEvents(source, progress);
}

} // namespace rafter
