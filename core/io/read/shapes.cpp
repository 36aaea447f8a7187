#include "core/io/read/measurements.h"
#include "core/io/read/recognize.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/table/shape_table.h"
#include "core/io/read/text/text_input.h"
#include "core/workload/suites.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

SourceRows rowsOfTable(const Source& source, const std::vector<Word>& words) {
    const TextTable table = readTextTable(readText(source), source.name);
    TableShapes shapes = readTableShapes(table, words);
    return {std::move(shapes.rows), std::move(shapes.notes)};
}

// A profile or a job's output names its device, which shapes do not need.
SourceRows rowsOfMeasurements(const Source& source, const Progress& progress) {
    const Measurements measurements =
        readMeasurements(source, Catalogue(), {.device = Device{"any"}}, progress);
    SourceRows read{{}, measurements.notes};
    for (const Run& run : measurements.runs) {
        for (const auto& result : run.results)
            read.rows.push_back({toWordLine(result->workload), source.name});
    }
    return read;
}

SourceRows rowsOfWordLines(const Source& source) {
    const std::string text = readText(source);
    limit::require(std::ranges::count(text, '\n'), 2 * limit::tableRows, "lines", source.name);
    return {readWordLines(text, source.name)};
}

SourceRows readRows(const Source& source, const Recognized& recognized,
                    const std::vector<Word>& words, const Progress& progress) {
    switch (recognized.format) {
    case FileFormat::ShapeTable:
    case FileFormat::TimingTable:
    case FileFormat::SavedResults:
        return rowsOfTable(source, words);
    case FileFormat::WordLines:
        return rowsOfWordLines(source);
    case FileFormat::MiopenLines:
        return readMiopenLines(readText(source), source.name);
    case FileFormat::TorchTrace:
        return readTraceShapes(source, words, progress);
    case FileFormat::WorkerLines:
    case FileFormat::NsightCsv:
        return rowsOfMeasurements(source, progress);
    default:
        throw InputError(fmt::format("{} is {}, not a list of shapes. {}", source.name,
                                     recognized.description, usageOf(recognized.role)));
    }
}

} // namespace

ShapeList readShapes(const Source& source, const std::vector<Word>& words,
                     const Progress& progress) {
    const Recognized recognized = recognize(source);
    if (recognized.format == FileFormat::ModelConfig)
        return readModelConfig(configOf(source), words);
    if (recognized.format == FileFormat::Onnx)
        return readOnnx(source, words, progress);
    SourceRows read = readRows(source, recognized, words, progress);
    if (read.rows.empty())
        throw InputError(source.name + " has no workloads.");
    return {expandRows(read.rows, words), std::move(read.notes)};
}

} // namespace rafter
