#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/read/benchmark/benchmark_outputs.h"
#include "core/io/read/measurement_readers.h"
#include "core/io/read/omissions.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/text/text_input.h"
#include "core/io/read/word_filler.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

// Turns the cases of a benchmark's output into results, or into shapes.
namespace rafter {
namespace {

BenchmarkOutput readBenchmarkOutput(const Source& source, const std::string& timeUnit) {
    std::string text = readText(source);
    return isTunableOpOutput(text) ? readTunableOpOutput(text, source.name)
                                   : readBenchmarkTable(std::move(text), source.name, timeUnit);
}

std::string placeOf(const BenchmarkCase& read) {
    return fmt::format("line {}{}", read.lineNumber,
                       read.provider.empty() ? "" : " " + read.provider);
}

// Throws InputError, with the reason to skip the case.
SourceRow rowOf(const BenchmarkCase& read) {
    if (!read.problem.empty())
        throw InputError(read.problem);
    SourceRow row{read.line};
    requireSingleValues(row.line.words, "the sizes");
    addMissingWords(row.line.words, read.assumed);
    expandWords(row.line);
    return row;
}

class BenchmarkImporter {
public:
    explicit BenchmarkImporter(const ImportJob& job)
        : m_job(job), m_output(readBenchmarkOutput(job.source, job.options.timeUnit)),
          m_device(deviceForImport(job, m_output.deviceName)), m_filler(job.options.words) {
        for (const BenchmarkCase& read : m_output.cases) {
            if (!read.problem.empty())
                continue;
            m_processorCounts.insert(read.processors);
            m_providers.insert(read.provider);
        }
    }

    Measurements read() {
        m_read.notes.push_back(fmt::format("Read as the output of {}.{}{}", m_output.toolName,
                                           m_output.note.empty() ? "" : " ", m_output.note));
        if (m_processorCounts.size() > 1 && (!m_device || m_device->processorCount == 0))
            throw InputError(m_job.source.name +
                             " has times from GPUs with different numbers of "
                             "compute units. Choose one of them with --device.");
        Omissions skipped;
        for (const BenchmarkCase& each : m_output.cases) {
            try {
                add(resultOf(each));
            } catch (const InputError& error) {
                skipped.add(error.what(), placeOf(each));
            }
        }
        skipped.appendTo(m_read.notes, "time", "times");
        if (m_results.empty())
            failWithNotes(m_job.source.name + " has no measured time that Rafter can use.",
                          m_read.notes);
        m_filler.finish(m_read.notes);
        if (m_slowerKernels > 0)
            m_read.notes.push_back(
                fmt::format("Kept the quickest kernel of each case, and left out {}.",
                            countOf(m_slowerKernels, "other")));
        addImportedRun(m_read, m_job, m_device, m_output.deviceName).results = std::move(m_results);
        return std::move(m_read);
    }

private:
    void checkProcessors(const BenchmarkCase& read) {
        if (!m_device || read.processors == 0 || m_device->processorCount == 0 ||
            read.processors == m_device->processorCount)
            return;
        const std::string mismatch =
            fmt::format("a GPU with {} compute units, and {} has {}.", read.processors,
                        m_device->id, m_device->processorCount);
        if (m_processorCounts.size() > 1)
            throw InputError("they are from " + mismatch);
        addOnce(m_read.notes, "The times are from " + mismatch);
    }

    Workload workloadOf(const BenchmarkCase& read) {
        SourceRow row = rowOf(read);
        // All of these tools time a product whose input is quantized already.
        if (hasWord(*row.line.op, "quantize"))
            row.line.words.push_back({"quantize", "none"});
        std::vector<Word> stated = read.line.words;
        const Word* own = findWord(row.line.words, "recipe");
        const std::optional<Recipe> given = m_filler.recipe();
        if (given && (read.isRecipeOpen ? given->isQuantized()
                                        : own && own->value == "fp32" && given->name == "tf32"))
            removeWord(stated, "recipe");
        else if (read.isRecipeOpen && !own)
            throw InputError("the file does not show which recipe the kernel runs. If Rafter has "
                             "it, add recipe=NAME.");
        else if (read.isRecipeOpen)
            addOnce(m_read.notes, fmt::format("The file does not give the scales of its fp8, so it "
                                              "was read as {}. The word recipe= changes that.",
                                              own->value));
        for (const Word& word : read.assumed) {
            if (!findWord(m_job.options.words, word.key))
                addOnce(m_read.notes, fmt::format("The file does not give the word {0}, so it was "
                                                  "read as {0}={1}. Add the word to change that.",
                                                  word.key, word.value));
        }
        Workload workload = resolvedImport(m_filler.complete(row, stated), m_device, m_read.notes);
        if (workload.quantize == QuantizeMode::None && !findWord(m_job.options.words, "quantize"))
            addOnce(m_read.notes, "The times were read as leaving out the cast of the input. If "
                                  "they include it, add quantize=dynamic.");
        return workload;
    }

    Result resultOf(const BenchmarkCase& read) {
        checkProcessors(read);
        const bool hasTime = read.seconds >= 1e-12 && read.seconds <= 1e9;
        Result result{.status =
                          read.status == Status::Ok && !hasTime ? Status::Failed : read.status,
                      .provider = m_job.options.provider.empty() || m_providers.size() > 1
                                      ? read.provider
                                      : m_job.options.provider,
                      .kernel = read.kernel};
        if (result.status == Status::Ok)
            result.timing = Timing{.medianSeconds = *read.seconds};
        else
            result.message = read.status == Status::Ok
                                 ? "'" + elided(read.timeCell, 30) + "' is not a measured time."
                                 : "the tool reports it as " + nameOf(read.status) + ".";
        if (!result.timing && !m_job.options.keepsFailures && read.problem.empty())
            throw InputError(result.message);
        result.workload = workloadOf(read);
        return result;
    }

    void add(Result result) {
        std::size_t index = m_results.size();
        if (m_output.triesManyKernels)
            index = m_indexOfCase.try_emplace({toWords(result.workload), result.provider}, index)
                        .first->second;
        if (index == m_results.size()) {
            m_results.push_back(std::make_shared<Result>(std::move(result)));
            return;
        }
        ++m_slowerKernels;
        const std::optional<Timing>& kept = m_results[index]->timing;
        if (result.timing && (!kept || result.timing->medianSeconds < kept->medianSeconds))
            m_results[index] = std::make_shared<Result>(std::move(result));
    }

    const ImportJob& m_job;
    BenchmarkOutput m_output;
    const Device* m_device;
    WordFiller m_filler;
    std::set<std::int64_t> m_processorCounts;
    std::set<std::string> m_providers;
    Measurements m_read;
    std::vector<std::shared_ptr<const Result>> m_results;
    std::map<std::pair<std::string, std::string>, std::size_t> m_indexOfCase;
    std::size_t m_slowerKernels = 0;
};

} // namespace

Measurements readBenchmarkTimes(const ImportJob& job) {
    return BenchmarkImporter(job).read();
}

ShapeList readBenchmarkShapes(const ShapesJob& job) {
    SourceRows shapes;
    Omissions skipped;
    std::set<std::string> seen;
    for (const BenchmarkCase& read : readBenchmarkOutput(job.source, "").cases) {
        try {
            SourceRow row = rowOf(read);
            if (findWord(job.words, "recipe"))
                removeWord(row.line.words, "recipe");
            row.place = fmt::format("{}, line {}", job.source.name, read.lineNumber);
            if (seen.insert(toWords(expandWords(row.line).front())).second)
                shapes.rows.push_back(std::move(row));
        } catch (const InputError& error) {
            skipped.add(error.what(), placeOf(read));
        }
    }
    skipped.appendTo(shapes.notes, "case", "cases");
    if (shapes.rows.empty())
        failWithNotes(job.source.name + " has no workloads.", shapes.notes);
    return shapesOfRows(std::move(shapes), job);
}

} // namespace rafter
