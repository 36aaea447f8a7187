#include "core/service/observe.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/target_options.h"
#include "app/cli/terminal.h"
#include "core/base/units.h"
#include "core/observe/tables.h"
#include "core/plot/export.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace rafter {
namespace {

// A path such as runs/step=100/x.npy has an equals sign too.
bool isObserverWord(const std::string& argument) {
    std::error_code unreadable;
    return argument.find('=') != std::string::npos && !argument.ends_with(".npy") &&
           !std::filesystem::exists(argument, unreadable);
}

ObserveJob observeJobFrom(const Arguments& arguments) {
    // Scripts get what they asked for; people get the other kinds beside it.
    ObserveJob job{.target = targetFrom(arguments),
                   .everyKind = formatFrom(arguments) == OutputFormat::Table};
    std::vector<std::string> words;
    for (const std::string& argument : arguments.positional) {
        if (isObserverWord(argument))
            words.push_back(argument);
        else
            job.files.emplace_back(argument);
    }
    job.words = wordsFromArguments(words).words;
    return job;
}

// The height is logarithmic, so that a single outlier shows.
void printHistogram(const ValueHistogram& histogram) {
    constexpr int lines = 6;
    constexpr const char* eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::size_t bins = histogram.counts.size();
    std::vector<double> columns(std::min<std::size_t>(bins, 64));
    for (std::size_t bin = 0; bin < bins; ++bin)
        columns[bin * columns.size() / bins] += static_cast<double>(histogram.counts[bin]);
    const double tallest = std::ranges::max(columns);
    for (int line = lines - 1; line >= 0; --line) {
        for (const double count : columns) {
            const auto height = std::lround(8 * lines * std::log1p(count) / std::log1p(tallest));
            std::cout << eighths[std::clamp<long>(height - 8 * line, 0, 8)];
        }
        std::cout << (line == lines - 1 ? " " + formatCount(tallest) + " (log scale)\n" : "\n");
    }
    const std::string low = fmt::format("{:.5g} ", histogram.min);
    std::cout << fmt::format("{}{:>{}.5g}\n\n", low, histogram.max,
                             std::max(columns.size(), low.size() + 1) - low.size());
}

void printTensorReport(const TensorReport& report) {
    constexpr OutputFormat format = OutputFormat::Table;
    std::cout << fmt::format("{} values in {} {}, observed on {}\n\n",
                             formatCount(static_cast<double>(report.valueCount)),
                             report.files.size(), report.files.size() == 1 ? "batch" : "batches",
                             report.deviceName);
    if (!report.histogram.counts.empty())
        printHistogram(report.histogram);
    printTable(observerTable(report, format), format);
    std::cout << '\n';
    printTable(recipeTable(report), format);
}

int runObserve(const Arguments& arguments) {
    const std::optional<std::string> figure = arguments.value("--output");
    if (figure && !figureFormatOf(*figure))
        throw InputError(
            fmt::format("-o takes a .png, .svg, .pdf, .csv or .json file, not {}.", *figure));
    const TensorReport report = observeFiles(observeJobFrom(arguments), longContext(arguments));
    for (const std::string& note : report.notes)
        printNote(note);
    if (const OutputFormat format = formatFrom(arguments); format == OutputFormat::Table)
        printTensorReport(report);
    else
        printTable(observerTable(report, format), format);
    if (figure)
        exportFigure(histogramScene(report), *figure);
    return exitDone;
}

} // namespace

Command observeCommand() {
    return {"observe",
            "Run observers on your own tensors, and see what quantizing them loses",
            "FILE.npy... WORDS",
            "The .npy files, one for each batch, then observer words: kind, scheme, qtype, "
            "reduce_range, axis, bins, momentum, dtype",
            joinOptions({targetOptions(),
                         {naming(FileUse::Replaces,
                                 {"--output",
                                  "FILE",
                                  "Draw the histogram and the chosen ranges: .png, .svg or .pdf",
                                  {},
                                  "-o"}),
                          formatOption()}}),
            {"rafter observe a.npy b.npy kind=histogram -o histogram.png",
             "rafter observe w.npy kind=per-channel scheme=symmetric qtype=qint8 --format json"},
            runObserve};
}

} // namespace rafter
