#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/omissions.h"
#include "core/io/read/table/record_words.h"
#include "core/io/read/table/shape_table.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/text/text_input.h"
#include "core/io/read/word_filler.h"
#include "core/io/read/word_lists.h"
#include "core/workload/stages.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

// The user's own timings: a table of shapes with a time, or with a time for each provider.
namespace rafter {
namespace {

// "cuda:1" tells a machine's devices apart, but not what they are.
std::string_view deviceModelOf(std::string_view cell) {
    std::string name = squashed(cell);
    name.erase(name.find_last_not_of("0123456789") + 1);
    const bool isOrdinal =
        name.empty() ? cell.size() < 3 : isListed(name, "cuda gpu hip xpu device");
    return isOrdinal ? std::string_view() : cell;
}

// Empty for a word that is not known.
std::optional<Status> statusOf(std::string_view cell) {
    const std::string word = squashed(cell);
    if (word.empty() || isListed(word, "pass passed success done correct"))
        return Status::Ok;
    if (isListed(word, "wrong mismatch invalid"))
        return Status::Incorrect;
    if (isListed(word, "fail failure error oom outofmemory timeout timedout crash crashed"))
        return Status::Failed;
    if (isListed(word, "skip skipped notsupported"))
        return Status::Unsupported;
    return fromName<Status>(word);
}

// Such a column would otherwise pass for the baseline, or for a recipe that only half describes it.
bool hasUnknownRecipe(const Workload& workload, const TimeColumn& column) {
    if (!workload.hasWeights() || !hintsAtQuantization(column.provider))
        return false;
    return !workload.recipe || !workload.recipe->isQuantized() ||
           (!column.recipe.empty() && namesNarrowType(column.provider));
}

class TimingReader {
public:
    explicit TimingReader(const ImportJob& job)
        : m_job(job),
          m_table(readTextTable(readText(job.source), job.source.name, job.options.timeUnit)),
          m_filler(job.options.words) {}

    Measurements read() {
        TableShapes shapes = readTableShapes(m_table, m_job.options.words);
        m_read.notes = std::move(shapes.notes);
        if (std::ranges::any_of(m_table.columns.times, [](const TimeColumn& column) {
                return column.flopsPerUnit.has_value();
            }))
            m_read.notes.emplace_back(
                "The file gives rates, so each time is the row's FLOPs over its rate.");
        for (const TableRecord* record : shapes.records)
            m_gpuNames.emplace(deviceModelOf(m_table.cell(*record, "device")));
        for (std::size_t index = 0; index < shapes.rows.size(); ++index) {
            if (index % 4096 == 0)
                m_job.report(static_cast<double>(index) / static_cast<double>(shapes.rows.size()));
            const TableRecord& record = *shapes.records[index];
            for (const TimeColumn& column : m_table.columns.times)
                addResult(record, workloadOf(shapes.rows[index], record, column), column);
        }
        m_filler.finish(m_read.notes);
        m_skipped.appendTo(m_read.notes, "time", "times");
        if (m_read.runs.empty())
            failWithNotes(m_table.sourceName + " has no row with a time.", m_read.notes);
        return std::move(m_read);
    }

private:
    Workload workloadOf(SourceRow row, const TableRecord& record, const TimeColumn& column) {
        std::vector<Word>& own = row.line.words;
        if (!column.recipe.empty()) {
            removeWord(own, "recipe");
            addMissingWords(own, recipeWords(column.recipe));
            if (isPlainFp8(column.recipe) && !m_filler.recipe())
                addOnce(m_read.notes, plainFp8Note);
        }
        if (!column.pass.empty() &&
            !wordsFor(row.line.op.value_or(Operation::Gemm), {{"pass", ""}}).empty()) {
            removeWord(own, "pass");
            own.push_back({"pass", column.pass});
        }
        if (squashed(m_table.cell(record, "dtype")) == "nvfp4" && column.recipe.empty() &&
            !findWord(own, "quantize") && !findWord(m_job.options.words, "quantize")) {
            own.push_back({"quantize", "static"});
            addOnce(m_read.notes, "The dtype nvfp4 was read with a fixed tensor scale, as "
                                  "serving libraries run it; quantize=dynamic changes that.");
        }
        requireSingleValues(own, row.place);
        std::vector<Word> stated = own;
        if (leavesRecipeOpen(findWord(own, "recipe"), column.recipe.empty()
                                                          ? recipeCellOf(m_table, record)
                                                          : std::string_view(column.recipe)))
            removeWord(stated, "recipe");
        if (const std::string_view images = m_table.cell(record, "batch");
            row.rowsPerImage > 0 && !images.empty())
            stated.push_back({"batch", std::string(images)});
        return m_filler.complete(row, stated);
    }

    // Whether the user's recipe only says more than the row's type does.
    bool leavesRecipeOpen(const Word* own, std::string_view spelling) const {
        const std::optional<Recipe> given = m_filler.recipe();
        return own && given &&
               (!findRecipe(own->value) || (own->value == "fp32" && given->name == "tf32") ||
                (isPlainFp8(spelling) && given->arithmetic == Precision::Fp8));
    }

    double unitSeconds(const TableRecord& record, const TimeColumn& column,
                       std::string_view cellUnit) const {
        for (const std::string_view unit : {cellUnit, m_table.cell(record, "unit")}) {
            if (const std::optional<double> seconds = secondsPerUnit(unit))
                return *seconds;
            if (!unit.empty())
                throw InputError(fmt::format("'{}' is not a unit of time: use ns, us, ms or s.",
                                             elided(unit, 20)));
        }
        if (const auto seconds = column.secondsPerUnit ? column.secondsPerUnit
                                                       : secondsPerUnit(m_job.options.timeUnit))
            return *seconds;
        throw InputError(
            fmt::format("The column '{}' has no unit. Rename it to time_us or time_ms, "
                        "or give --time-unit.",
                        elided(m_table.header[column.index], 40)));
    }

    // Empty where a benchmark left no time: n/a, inf, OOM or a spreadsheet's #DIV/0!.
    std::optional<double> secondsOf(const TableRecord& record, const TimeColumn& column,
                                    const Workload& workload) const {
        const std::string& cell = record.cells[column.index];
        const bool isWord = std::ranges::all_of(cell, [](char letter) {
            return static_cast<signed char>(letter) > '9' || (letter >= ' ' && letter < '0');
        });
        if (isWord || isPlaceholder(cell) || cell.starts_with('#'))
            return std::nullopt;
        const auto [digits, unit] = splitOffUnit(cell);
        const std::optional<double> number = m_table.numbers.read(digits, false);
        if (!number)
            throw InputError(fmt::format("The time '{}' is not a number.", elided(cell, 40)));
        if (column.flopsPerUnit && *number == 0)
            return std::nullopt;
        const double seconds =
            column.flopsPerUnit
                ? totalFlops(expandStages(resolved(workload, importBaseline(nullptr)))) /
                      (*number * *column.flopsPerUnit)
                : *number * unitSeconds(record, column, unit);
        if (seconds < 1e-12 || seconds > 1e9)
            throw InputError(fmt::format("The time '{}' must be above 0, and under 30 years.",
                                         elided(cell, 40)));
        return seconds;
    }

    static constexpr std::size_t mostDevices = 1000;

    struct Destination {
        std::size_t run = 0;
        const Device* device = nullptr;
    };

    // Times from different GPUs never share a run, whatever device the user names.
    const Destination& destinationOf(const TableRecord& record) {
        const std::string label(m_table.cell(record, "device"));
        if (const auto found = m_destinations.find(label); found != m_destinations.end())
            return found->second;
        limit::require(m_destinations.size() + 1, mostDevices, "different devices",
                       m_table.sourceName);
        const std::string name(deviceModelOf(label));
        const Device* device = deviceForImport(m_job, name);
        if (m_job.options.device && m_gpuNames.size() > 1 && !name.empty()) {
            if (squashed(name) != squashed(device->id))
                device = findNamedDevice(m_job.catalogue, name);
            addOnce(m_read.notes, "The table names several devices, and each row keeps its own.");
        }
        addImportedRun(m_read, m_job, device, name);
        return m_destinations[label] = {m_read.runs.size() - 1, device};
    }

    std::string providerOf(const TableRecord& record, const TimeColumn& column) const {
        const std::string_view ofRow = m_table.cell(record, "provider");
        if (m_table.columns.times.size() > 1 && !ofRow.empty() && !column.provider.empty())
            return fmt::format("{} {}", ofRow, column.provider);
        for (const std::string_view provider :
             {m_table.columns.times.size() > 1 ? std::string_view(column.provider) : "",
              std::string_view(m_job.options.provider), ofRow, std::string_view(column.provider)}) {
            if (!provider.empty())
                return std::string(provider);
        }
        return unnamedProvider;
    }

    Result resultOf(const TableRecord& record, const TimeColumn& column, const Workload& workload) {
        const std::string_view stated = m_table.cell(record, "status");
        const std::optional<Status> status = statusOf(stated);
        if (!status)
            addOnce(
                m_read.notes,
                "A status that is none of ok, incorrect, failed and unsupported was read as ok.");
        Result result{.status = status.value_or(Status::Ok),
                      .provider = providerOf(record, column)};
        if (result.status != Status::Ok) {
            result.message = fmt::format("its status is '{}'.", elided(stated, 40));
        } else if (const std::optional<double> seconds = secondsOf(record, column, workload)) {
            const auto samples = m_table.numbers.read(m_table.cell(record, "samples"), true);
            result.timing = {.medianSeconds = *seconds,
                             .samples = asWholeNumber(samples.value_or(0)).value_or(0),
                             .disturbed = squashed(m_table.cell(record, "quality")) ==
                                          nameOf(Quality::Disturbed)};
        } else {
            result.status = Status::Failed;
            result.message = "the cell holds no number.";
        }
        return result;
    }

    void addResult(const TableRecord& record, const Workload& workload, const TimeColumn& column) {
        if (hasUnknownRecipe(workload, column))
            return m_skipped.add(
                fmt::format(
                    "'{}' names a quantized kernel, but no recipe that Rafter knows. Rename the "
                    "column after one, as in w4a16_ms, or add recipe=NAME.",
                    elided(m_table.header[column.index], 40)),
                m_table.shortPlace(record));
        Result result;
        try {
            result = resultOf(record, column, workload);
        } catch (const InputError& error) {
            throw InputError(m_table.place(record) + ": " + error.what());
        }
        if (!result.timing && !m_job.options.keepsFailures)
            return m_skipped.add(result.message, m_table.shortPlace(record));
        const Destination& destination = destinationOf(record);
        result.workload = resolvedImport(workload, destination.device, m_read.notes);
        result.kernel = m_table.cell(record, "kernel_name");
        if (result.kernel.empty() && workload.op() != Operation::Conv)
            result.kernel = m_table.cell(record, "kernel");
        m_read.runs[destination.run].results.push_back(std::make_shared<Result>(std::move(result)));
    }

    const ImportJob& m_job;
    TextTable m_table;
    WordFiller m_filler;
    Measurements m_read;
    Omissions m_skipped;
    std::set<std::string, std::less<>> m_gpuNames;
    std::map<std::string, Destination> m_destinations;
};

} // namespace

Measurements readTimingTable(const ImportJob& job) {
    return TimingReader(job).read();
}

} // namespace rafter
