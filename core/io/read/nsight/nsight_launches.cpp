#include "core/io/read/nsight/nsight_launches.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/text/number_text.h"
#include "core/io/read/text/text_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace rafter {
namespace {

constexpr std::string_view deviceNameMetric = "device__attribute_display_name";

bool isMetricName(std::string_view text) {
    const std::string unit = lowerCase(text.substr(0, text.find("__")));
    return unit.size() < text.size() &&
           isListed(unit, "gpu sm smsp dram lts l1tex launch device derived");
}

bool isNeededMetric(std::string_view name) {
    if (containsText(name, "peak_sustained") && !containsText(name, "pct_of_peak"))
        return false;
    return isOneOf(name, {"duration", "memory throughput", "elapsed cycles", "sm frequency"}) ||
           containsAny(name,
                       {"gpu__time_duration", "cycles_elapsed", "dram__bytes", "dram__sectors",
                        "__t_bytes.", "__t_sectors.", "_tensor", "thread_inst_executed_op_"});
}

std::optional<double> scaleOfSimpleUnit(std::string_view unit) {
    if (const std::optional<double> seconds = secondsPerUnit(unit))
        return seconds;
    const auto isBase = [](std::string_view text) {
        return text.empty() ||
               isListed(lowerCase(text),
                        "1 % b byte bytes hz cycle cycles inst sector sectors op ops");
    };
    if (isBase(unit))
        return 1;
    const std::size_t prefix = std::string_view("KMGTP").find(unit[0] == 'k' ? 'K' : unit[0]);
    if (prefix == std::string_view::npos || !isBase(unit.substr(1)))
        return std::nullopt;
    constexpr std::array scales = {1e3, 1e6, 1e9, 1e12, 1e15};
    return scales.at(prefix);
}

// "Mbyte" gives 1e6, and "cycle/nsecond" 1e9.
std::optional<double> scaleOfUnit(std::string_view unit) {
    const std::size_t slash = unit.find('/');
    const std::optional<double> above = scaleOfSimpleUnit(unit.substr(0, slash));
    const std::optional<double> below =
        slash == unit.npos ? 1 : scaleOfSimpleUnit(unit.substr(slash + 1));
    return above && below ? std::optional(*above / *below) : std::nullopt;
}

std::size_t columnNamed(const Cells& header, std::string_view spellings) {
    const auto found = std::ranges::find_if(
        header, [&](const std::string& cell) { return isListed(squashed(cell), spellings); });
    return found == header.end() ? std::string::npos : found - header.begin();
}

class LaunchReader {
public:
    LaunchReader(const CsvStart& start, const std::string& sourceName)
        : m_header(start.header), m_sourceName(sourceName), m_numbers(start.separator) {
        m_id = columnNamed(m_header, "id");
        m_process = columnNamed(m_header, "processid");
        m_kernel = columnNamed(m_header, "kernelname functionname demangledname");
        m_device = columnNamed(m_header, "device devicename");
        m_capability = columnNamed(m_header, "cc");
        m_name = columnNamed(m_header, "metricname");
        m_unit = columnNamed(m_header, "metricunit");
        m_value = columnNamed(m_header, "metricvalue");
        if (!isLong())
            findMetricColumns();
    }

    void addRecord(std::size_t line, const Cells& cells) {
        if (cells == m_header)
            m_lastKey.clear(); // another export follows, whose ids start again
        else if (isLong())
            addLongRecord(line, cells);
        else
            addRawRecord(line, cells);
    }

    NsightExport finish() {
        for (const Reading& reading : m_readings) {
            try {
                convert(reading);
            } catch (const InputError& error) {
                throw InputError(
                    fmt::format("{}, line {}: {}", m_sourceName, reading.line, error.what()));
            }
        }
        if (!m_hasUnits && !m_export.launches.empty())
            requireBaseUnits();
        return std::move(m_export);
    }

private:
    struct Reading {
        std::size_t launch = 0;
        std::size_t line = 0;
        std::string name;
        std::string unit;
        std::string value;
    };

    struct MetricColumn {
        std::size_t index = 0;
        std::string name;
        std::string unit;
    };

    bool isLong() const { return m_name != std::string::npos && m_value != std::string::npos; }

    static std::string_view at(const Cells& cells, std::size_t index) {
        return index < cells.size() ? std::string_view(cells[index]) : std::string_view();
    }

    // The window's export writes "dram__bytes.sum [Mbyte]"; the command line a row of units.
    void findMetricColumns() {
        for (std::size_t index = 0; index < m_header.size(); ++index) {
            const std::string_view heading = m_header[index];
            const std::size_t bracket = std::min(heading.find('['), heading.size());
            const std::string name = lowerCase(trimmed(heading.substr(0, bracket)));
            const std::string_view unit = heading.substr(std::min(bracket + 1, heading.size()));
            if (isNeededMetric(name) || name == deviceNameMetric)
                m_columns.push_back({index, name, std::string(unit.substr(0, unit.find(']')))});
        }
    }

    void startLaunch(const Cells& cells) {
        limit::require(m_export.launches.size() + 1, limit::tableRows, "launches", m_sourceName);
        NsightLaunch& launch = m_export.launches.emplace_back();
        launch.id =
            m_id < cells.size() ? cells[m_id] : std::to_string(m_export.launches.size() - 1);
        launch.kernel = at(cells, m_kernel);
        launch.computeCapability = at(cells, m_capability);
        // Most releases put the device's index here.
        if (const std::string_view device = at(cells, m_device); !parseNumber(device))
            launch.deviceName = device;
    }

    void addReading(std::size_t line, const std::string& name, std::string_view unit,
                    std::string_view value) {
        if (name == deviceNameMetric)
            m_export.launches.back().deviceName = value;
        if (!isNeededMetric(name) || (name == "memory throughput" && unit == "%"))
            return;
        value = trimmed(value.substr(0, value.find_first_of("{("))); // a count of instances
        m_hasUnits |= !unit.empty();
        m_numbers.learn(value, false);
        m_readings.push_back(
            {m_export.launches.size() - 1, line, name, std::string(unit), std::string(value)});
    }

    void addLongRecord(std::size_t line, const Cells& cells) {
        if (m_value >= cells.size() || at(cells, m_name).empty())
            return; // a rule's advice, or the program's own output
        const std::string key =
            fmt::format("{}/{}/{}", at(cells, m_process), at(cells, m_id), at(cells, m_kernel));
        if (key != m_lastKey)
            startLaunch(cells);
        m_lastKey = key;
        addReading(line, lowerCase(cells[m_name]), at(cells, m_unit), cells[m_value]);
    }

    void addRawRecord(std::size_t line, const Cells& cells) {
        if (cells.size() * 2 <= m_header.size())
            return;
        const bool isUnits =
            at(cells, m_id).empty() &&
            std::ranges::none_of(m_columns, [&](const MetricColumn& column) {
                return hasDigit(at(cells, column.index)) && !containsText(cells[column.index], "/");
            });
        if (!isUnits)
            startLaunch(cells);
        for (MetricColumn& column : m_columns) {
            if (isUnits)
                column.unit = at(cells, column.index);
            else
                addReading(line, column.name, column.unit, at(cells, column.index));
        }
    }

    void convert(const Reading& reading) {
        if (!hasDigit(reading.value))
            return;
        const std::optional<double> number = m_numbers.read(reading.value, false);
        const std::optional<double> scale = scaleOfUnit(reading.unit);
        if (!number || *number < 0 || *number > 1e24)
            throw InputError(fmt::format("{} is '{}', which is no count.", elided(reading.name, 80),
                                         elided(reading.value, 40)));
        const bool isTime =
            containsText(reading.name, "duration") && !containsText(reading.name, "pct");
        if (!scale || (isTime && m_hasUnits && !secondsPerUnit(reading.unit)))
            throw InputError(fmt::format("{} has the unit '{}', which Rafter does not know.",
                                         elided(reading.name, 80), elided(reading.unit, 40)));
        const double baseTimeUnit = isTime && !m_hasUnits ? 1e-9 : 1;
        m_export.launches[reading.launch].metrics[reading.name] = *number * *scale * baseTimeUnit;
    }

    // Scaled, a clock would read 1.4 (GHz). Only --print-units base leaves it in the billions.
    void requireBaseUnits() {
        const auto& metrics = m_export.launches.front().metrics;
        const bool clockInHertz = std::ranges::any_of(metrics, [](const auto& metric) {
            return metric.first.ends_with("cycles_elapsed.avg.per_second") && metric.second > 1e7;
        });
        if (!clockInHertz && !metrics.empty())
            throw InputError(m_sourceName +
                             " gives no units for its metrics, and ncu scales each as it "
                             "likes. Import the CSV as ncu wrote it:\n  " +
                             nsightCommand());
        m_export.notes.emplace_back(
            "The file gives no units. Its clock rate is in hertz, so all were "
            "read as ncu's base units: bytes and nanoseconds.");
    }

    const Cells& m_header;
    const std::string& m_sourceName;
    NumberStyle m_numbers;
    std::size_t m_id, m_process, m_kernel, m_device, m_capability, m_name, m_unit, m_value;
    std::vector<MetricColumn> m_columns;
    std::vector<Reading> m_readings; // kept as text until the file's decimal mark is known
    NsightExport m_export;
    std::string m_lastKey;
    bool m_hasUnits = false;
};

} // namespace

std::optional<CsvStart> findNsightHeader(std::string_view text) {
    constexpr std::size_t mostCandidates = 20;
    const auto mayBeHeader = [](std::string_view line) {
        return containsAny(line, {"Metric Name", "metric name", "METRIC NAME", "Metric_Name",
                                  "metric_name", "gpu__", "sm__", "dram__", "GPU__"});
    };
    const auto score = [](const Cells& cells) {
        const bool isLong = columnNamed(cells, "metricname") < cells.size() &&
                            columnNamed(cells, "metricvalue metricunit") < cells.size();
        const bool hasId = columnNamed(cells, "id kernelname") < cells.size();
        const auto metrics = std::ranges::count_if(cells, isMetricName);
        return (isLong && hasId) || (hasId && metrics > 0) ? 2 : metrics > 2 ? 1 : 0;
    };
    std::optional<CsvStart> start = findCsvHeader(text, mostCandidates, mayBeHeader, score);
    // Split at spaces, ncu's plain-text page would pass for a table.
    return start && start->separator != ' ' ? start : std::nullopt;
}

NsightExport readNsightLaunches(std::string_view text, const std::string& sourceName,
                                const Progress& progress) {
    const std::optional<CsvStart> start = findNsightHeader(text);
    if (!start)
        throw InputError(sourceName + " has no header as `ncu --csv` writes it.");
    if (columnNamed(start->header, "metricunit") < start->header.size() &&
        columnNamed(start->header, "metricvalue") > start->header.size())
        throw InputError(sourceName +
                         " is a summary over launches. Export it without --print-summary.");
    const auto lineCount = static_cast<double>(std::ranges::count(text, '\n') + 1);
    LaunchReader reader(*start, sourceName);
    forEachCsvRecord(text, *start, sourceName, [&](std::size_t line, const Cells& cells) {
        if (progress && line % 1024 == 0)
            progress(static_cast<double>(line) / lineCount);
        reader.addRecord(line, cells);
    });
    return reader.finish();
}

std::string nsightCommand() {
    return "ncu --csv --metrics 'gpu__time_duration.sum,dram__bytes.sum,lts__t_bytes.sum,"
           "l1tex__t_bytes.sum,sm__inst_executed_pipe_tensor.sum,device__attribute_display_name,"
           "regex:sm__sass_thread_inst_executed_op_[dfh](add|mul|fma)_pred_on.sum$,"
           "regex:sm__ops_path_tensor_.*.sum$' PROGRAM > profile.csv";
}

} // namespace rafter
