#include "core/io/read/torch/trace_events.h"

#include "core/base/text.h"
#include "core/io/read/text/json_input.h"
#include "core/io/read/text/text_input.h"
#include "core/io/read/torch/event_keeper.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <unordered_map>

namespace rafter {
namespace {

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
    Stream,
    Grid,
    LaunchedKernel,
    Dims,
    Strides,
    Types,
    Values,
    CollectiveName,
    CollectiveType,
    CollectiveElements,
    GroupSize
};

TraceField traceFieldNamed(std::string_view key, bool inArguments) {
    using enum TraceField;
    static const std::unordered_map<std::string_view, TraceField> ofEvent = {
        {"ph", Phase}, {"cat", Category}, {"name", Name}, {"pid", Process},   {"tid", Thread},
        {"ts", Start}, {"dur", Duration}, {"id", Id},     {"args", Arguments}};
    static const std::unordered_map<std::string_view, TraceField> ofArguments = {
        {"External id", ExternalId},
        {"external id", ExternalId},
        {"correlation", Correlation},
        {"device", Device},
        {"Input Dims", Dims},
        {"Input dims", Dims},
        {"Input Strides", Strides},
        {"Input type", Types},
        {"Concrete Inputs", Values},
        {"Collective name", CollectiveName},
        {"dtype", CollectiveType},
        {"In msg nelems", CollectiveElements},
        {"Group size", GroupSize},
        {"stream", Stream},
        {"grid", Grid},
        {"kernel", LaunchedKernel}};
    const auto& fields = inArguments ? ofArguments : ofEvent;
    const auto found = fields.find(key);
    return found == fields.end() ? None : found->second;
}

// A level is the depth of nesting below the list of events: 1 is in an event, 2 in its args, 3 in
// a list of inputs, and 4 in one input's extents.
class TraceHandler : public JsonHandler {
public:
    explicit TraceHandler(const std::string& sourceName) : m_keeper(sourceName) {}

    TraceEvents finish() { return m_keeper.finish(); }

    void scalar(nlohmann::json value) override {
        if (value.is_number_integer())
            number(value.get<double>(), value.get<std::int64_t>());
        else if (value.is_number())
            number(value.get<double>());
    }

    void text(std::string_view value) override {
        using enum TraceField;
        if (m_field == None)
            return;
        if (m_field == Types || m_field == Values) {
            auto& list = m_field == Types ? m_event.call.types : m_event.call.values;
            if (level() == 3 && list.size() < mostInputs)
                list.emplace_back(value.substr(0, longestValue));
        } else if (std::string* target = textField()) {
            *target = value;
        } else if (const std::optional<double> parsed = parseNumber(value)) {
            number(*parsed);
        }
    }

    void key(std::string_view name) override {
        if (m_list == List::None) {
            if (m_depth == 1)
                m_topKey = name;
        } else if (level() == 1) {
            m_field = traceFieldNamed(name, false);
            m_inArguments = m_field == TraceField::Arguments;
        } else {
            m_field =
                level() == 2 && m_inArguments ? traceFieldNamed(name, true) : TraceField::None;
        }
    }

    void open(bool isObject) override {
        ++m_depth;
        if (isObject) {
            if (m_list != List::None && level() == 1)
                m_event.clear();
        } else if (m_list == List::None && m_depth <= 2) {
            m_list = m_depth == 1 || m_topKey == "traceEvents" ? List::Events
                     : m_topKey == "deviceProperties"          ? List::Devices
                                                               : List::None;
            m_listDepth = m_depth;
        } else if (auto* inputs = extentsField();
                   inputs && level() == 4 && inputs->size() < mostInputs) {
            inputs->emplace_back();
        }
    }

    void close(bool isObject) override {
        if (isObject && m_list == List::Events && level() == 1)
            m_keeper.addEvent(m_event);
        else if (isObject && m_list == List::Devices && level() == 1)
            m_keeper.addDevice(m_event);
        if (isObject)
            m_field = TraceField::None;
        else if (level() == 0)
            m_list = List::None;
        --m_depth;
    }

private:
    enum class List { None, Events, Devices };
    static constexpr std::size_t mostInputs = 24;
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
        case TraceField::LaunchedKernel:
            return &m_event.launchedKernel;
        case TraceField::CollectiveName:
            return &m_event.call.collective.name;
        case TraceField::CollectiveType:
            return &m_event.call.collective.type;
        default:
            return nullptr;
        }
    }

    std::vector<std::vector<std::int64_t>>* extentsField() {
        return m_field == TraceField::Dims      ? &m_event.call.dims
               : m_field == TraceField::Strides ? &m_event.call.strides
                                                : nullptr;
    }

    void number(double value) {
        number(value, std::abs(value) < 0x1p62 ? static_cast<std::int64_t>(value) : 0);
    }

    void number(double value, std::int64_t whole) {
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
        else if (m_field == Stream)
            m_event.stream = whole;
        else if (m_field == Grid)
            m_event.grid = m_event.grid * 65599 + static_cast<std::uint32_t>(whole);
        else if (m_field == CollectiveElements)
            m_event.call.collective.elements = whole;
        else if (m_field == GroupSize)
            m_event.call.collective.groupSize = whole;
        else if (std::string* target = textField())
            *target = std::to_string(whole);
        else if (auto* inputs = extentsField();
                 inputs && level() == 4 && !inputs->empty() && inputs->back().size() < mostInputs)
            inputs->back().push_back(whole);
    }

    EventKeeper m_keeper;
    RawEvent m_event;
    std::string m_topKey;
    List m_list = List::None;
    TraceField m_field = TraceField::None;
    int m_depth = 0;
    int m_listDepth = 0;
    bool m_inArguments = false;
};

} // namespace

TraceEvents readTraceEvents(const Source& source, const Progress& progress) {
    TraceHandler handler(source.name);
    streamJson(textPieces(source, limit::traceBytes, progress), handler, source.name);
    return handler.finish();
}

} // namespace rafter
