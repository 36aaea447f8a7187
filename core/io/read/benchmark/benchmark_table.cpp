#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/benchmark/benchmark_outputs.h"
#include "core/io/read/benchmark/benchmark_tools.h"
#include "core/io/read/input_limits.h"
#include "core/io/read/table/text_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <ranges>

// Reads the table of a program that benchmarkTools() describes, among whatever else it printed.
namespace rafter {
namespace {

const BenchmarkTool* toolOfHeader(const Cells& header) {
    const auto& tools = benchmarkTools();
    const auto found = std::ranges::find_if(tools, [&](const BenchmarkTool& tool) {
        return std::ranges::all_of(splitText(tool.signature, ' '), [&](std::string_view pattern) {
            return findHeading(header, pattern) < header.size();
        });
    });
    return found == tools.end() ? nullptr : &*found;
}

std::optional<CsvStart> findToolHeader(std::string_view text) {
    constexpr std::size_t mostCandidates = 20;
    const auto mayBeHeader = [](std::string_view line) {
        return containsAny(squashed(line), {"latency", "sim", "sqnr", "gemms", "operationkind",
                                            "transb", "cunum", "qdtypew", "kernelid", "solidx"}) &&
               containsAny(line, {",", ";", "\t", "|"});
    };
    return findCsvHeader(text, mostCandidates, mayBeHeader,
                         [](const Cells& cells) { return toolOfHeader(cells) ? 1 : 0; });
}

// A printed table has two or more spaces between its columns, and single ones in "(M, N, K)".
std::string withTabsBetweenColumns(std::string_view text) {
    std::string tabbed;
    while (!text.empty()) {
        std::string_view line = trimmed(takeLine(text));
        for (std::size_t gap = 0; (gap = line.find("  ")) != line.npos;) {
            tabbed.append(line.substr(0, gap)) += '\t';
            line = trimmed(line.substr(gap));
        }
        tabbed.append(line) += '\n';
    }
    return tabbed;
}

// hipblaslt-bench prints "Device ID 0 : AMD Instinct MI300X gfx942:sramecc+", and MSLK "Hardware:".
std::string deviceNameIn(std::string_view text) {
    Names names;
    while (!text.empty() && names.size() < 2) {
        const std::string_view line = trimmed(takeLine(text));
        if (line.starts_with("Device ID") || line.starts_with("Hardware:")) {
            const std::string_view name = line.substr(line.find(':') + 1);
            addOnce(names, std::string(trimmed(name.substr(0, name.find(" gfx")))));
        }
    }
    return names.size() == 1 ? names.front() : "";
}

// "0.19 (±1.2%)" gives "0.19".
std::string_view withoutSpread(std::string_view cell) {
    return trimmed(cell.substr(0, cell.find('(')));
}

class ToolTableReader {
public:
    ToolTableReader(const CsvStart& start, const std::string& sourceName,
                    const std::string& timeUnit)
        : m_tool(*toolOfHeader(start.header)), m_sourceName(sourceName), m_numbers(start.separator),
          m_layout(layoutOf(start.header)), m_secondsPerUnit(*secondsPerUnit(m_tool.unit)) {
        // Only a heading that names no unit leaves it to the user.
        if (containsText(m_tool.times, "latency"))
            m_secondsPerUnit = secondsPerUnit(timeUnit).value_or(m_secondsPerUnit);
    }

    // Logs of several runs repeat the header, and not always with the same columns.
    void addRecord(std::size_t line, Cells& cells) {
        const auto isNumber = [](const std::string& cell) {
            return hasDigit(cell.substr(0, cell.starts_with('(') ? 2 : 1));
        };
        if (std::ranges::none_of(cells, isNumber)) {
            if (toolOfHeader(cells) == &m_tool)
                m_layout = layoutOf(cells);
            return;
        }
        if (cells.size() * 2 <= m_layout->header.size() ||
            isListed(squashed(cells.front()), "average total sum mean") ||
            cells.front().starts_with('#'))
            return;
        for (const auto& [index, provider] : m_layout->times) {
            if (index < cells.size())
                m_numbers.learn(splitOffUnit(withoutSpread(cells[index])).first, false);
        }
        m_cellCount += cells.size() * std::max<std::size_t>(m_layout->times.size(), 1);
        limit::require(m_records.size() + 1, limit::tableRows, "rows", m_sourceName);
        limit::require(m_cellCount, limit::tableCells, "cells", m_sourceName);
        m_records.push_back({line, m_layout, std::move(cells)});
    }

    BenchmarkOutput finish() const {
        BenchmarkOutput output{.toolName = m_tool.name,
                               .note = m_tool.note,
                               .triesManyKernels = m_tool.triesManyKernels};
        for (const Record& record : m_records) {
            for (const auto& [index, provider] : record.layout->times) {
                BenchmarkCase& read = output.cases.emplace_back(
                    BenchmarkCase{.lineNumber = record.line, .provider = provider});
                try {
                    readCase(record, index, read);
                } catch (const InputError& error) {
                    read.problem = error.what();
                }
            }
        }
        return output;
    }

private:
    struct Layout {
        Cells header;
        std::vector<std::pair<std::size_t, std::string>> times; // each column, and its provider
    };
    struct Record {
        std::size_t line = 0;
        std::shared_ptr<const Layout> layout;
        Cells cells;
    };

    std::shared_ptr<const Layout> layoutOf(Cells header) const {
        Layout layout{std::move(header)};
        const std::string_view pattern = m_tool.times;
        for (std::size_t index = 0; index < layout.header.size(); ++index) {
            const std::string& heading = layout.header[index];
            if (!fitsHeading(heading, pattern))
                continue;
            const std::string provider = heading.substr(
                0,
                heading.size() -
                    (pattern.starts_with('*') ? std::min(pattern.size() - 1, heading.size()) : 0));
            // MSLK may add statistics of a time, as in "TorchBF16_median_ms".
            if (!fitsHeading(provider, "*_median|*_mean|*_min|*_max|*_std"))
                layout.times.emplace_back(index, provider);
        }
        return std::make_shared<const Layout>(std::move(layout));
    }

    void readCase(const Record& stored, std::size_t timeIndex, BenchmarkCase& read) const {
        const Cells& header = stored.layout->header;
        const Cells& cells = stored.cells;
        const Cells& longer = cells.size() > header.size() ? cells : header;
        if (timeIndex >= cells.size() ||
            !std::ranges::all_of(longer | std::views::drop(std::min(cells.size(), header.size())),
                                 &std::string::empty))
            throw InputError("the row does not have as many cells as the header.");
        const BenchmarkRecord record(header, cells, m_numbers);
        for (const Word& size : splitWords(m_tool.sizes).words) {
            const std::optional<double> number = record.number(size.value);
            read.set(size.key,
                     number ? fmt::format("{}", *number) : std::string(record.cell(size.value)));
        }
        m_tool.complete(record, read);
        const auto [digits, unit] = splitOffUnit(withoutSpread(cells[timeIndex]));
        const std::optional<double> time = m_numbers.read(digits, false);
        read.timeCell = cells[timeIndex];
        if (const auto seconds = unit.empty() ? m_secondsPerUnit : secondsPerUnit(unit);
            seconds && time > 0)
            read.seconds = *time * *seconds;
    }

    const BenchmarkTool& m_tool;
    const std::string& m_sourceName;
    NumberStyle m_numbers;
    std::shared_ptr<const Layout> m_layout;
    double m_secondsPerUnit;
    std::vector<Record> m_records; // kept as text until the file's decimal mark is known
    std::size_t m_cellCount = 0;
};

} // namespace

bool hasBenchmarkTable(std::string_view text) {
    return findToolHeader(text) || findToolHeader(withTabsBetweenColumns(text));
}

BenchmarkOutput readBenchmarkTable(std::string text, const std::string& sourceName,
                                   const std::string& timeUnit) {
    std::optional<CsvStart> start = findToolHeader(text);
    if (!start) {
        text = withTabsBetweenColumns(text);
        start = findToolHeader(text);
    }
    if (!start)
        throw InputError(sourceName + " has no table of a benchmark that Rafter knows.");
    ToolTableReader reader(*start, sourceName, timeUnit);
    forEachCsvRecord(text, *start, sourceName,
                     [&](std::size_t line, Cells& cells) { reader.addRecord(line, cells); });
    BenchmarkOutput output = reader.finish();
    output.deviceName = deviceNameIn(text);
    return output;
}

} // namespace rafter
