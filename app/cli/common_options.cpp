#include "app/cli/common_options.h"

#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/service/rows.h"
#include "core/workload/suites.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {

std::vector<Option> joinOptions(const std::vector<std::vector<Option>>& groups) {
    std::vector<Option> joined;
    for (const std::vector<Option>& group : groups)
        joined.insert(joined.end(), group.begin(), group.end());
    return joined;
}

std::vector<Option> sourceOptions() {
    return {naming(FileUse::Reads,
                   {"--from", "FILE",
                    "Read shapes from a CSV list, a model's config.json or folder, a capture, an "
                    "ONNX file or MIOpenDriver lines"}),
            {"--suite", "NAME", "Use a built-in set of shapes; `rafter suites` lists them"},
            encodingOption()};
}

namespace {

// n=14,336 is a list, but was probably meant as one number. Nobody means that by m=1,128.
void noteThousandsSeparators(const std::vector<Word>& words) {
    for (const Word& word : words) {
        const std::vector<std::string_view> parts = splitText(word.value, ',');
        if (parts.size() != 2 || parts[0].size() > 3 || parts[1].size() != 3 || word.key == "name")
            continue;
        const std::int64_t last = parseInteger(parts[1]).value_or(0);
        if (parseInteger(parts[0]) && last > 0 && last % 100 != 0 && last % 128 != 0)
            printNote(fmt::format("{0}={1},{2} lists the two values {1} and {2}. For one number, "
                                  "write {0}={1}{2}.",
                                  elided(word.key, 40), parts[0], parts[1]));
    }
}

} // namespace

ShapeList shapesFrom(const Arguments& arguments) {
    std::error_code ignored;
    if (const auto& words = arguments.positional;
        !words.empty() && words[0].find('=') == std::string::npos &&
        !fromName<Operation>(words[0]) && std::filesystem::exists(words[0], ignored))
        throw InputError("To read shapes from a file, write --from " + words[0] + ".");
    const WordLine line = wordsFromArguments(arguments.positional);
    noteThousandsSeparators(line.words);
    const int sources =
        int(line.op.has_value()) + int(arguments.has("--from")) + int(arguments.has("--suite"));
    if (sources > 1)
        throw InputError("Give only one of an operation, --from and --suite. Words after a file or "
                         "suite override its rows.");
    if (const auto suite = arguments.value("--suite"))
        return {expandRows(suiteRows(*suite), line.words)};
    if (const auto file = arguments.value("--from")) {
        ShapeList shapes = readShapes(sourceFrom(*file, arguments), line.words);
        std::ranges::for_each(shapes.notes, printNote);
        return shapes;
    }
    if (sources == 0 && line.words.empty())
        throw InputError("Say what to work on: words such as `gemm m=4096 n=4096 k=4096`, --from "
                         "FILE, or --suite NAME.");
    return {expandWords(line)};
}

Option encodingOption() {
    return {"--encoding", "NAME",
            "The encoding of a text file that is not Unicode, such as windows-1252"};
}

Source sourceFrom(const std::string& path, const Arguments& arguments) {
    return Source::file(path, arguments.value("--encoding").value_or(""));
}

Option timeUnitOption() {
    return {"--time-unit",
            "UNIT",
            "The unit of times, or of rates, whose heading names none",
            {"ns", "us", "ms", "s", "tflops", "gflops"}};
}

std::string timeUnitFrom(const Arguments& arguments) {
    return arguments.value("--time-unit").value_or("");
}

std::vector<Option> deviceOptions() {
    return {{"--device",
             "ID[,ID]",
             "Devices from `rafter devices`, or a JSON file that describes one",
             {},
             "",
             true},
            naming(FileUse::Reads, {"--device-file",
                                    "FILE",
                                    "Add the devices in a JSON file to the catalogue",
                                    {},
                                    "",
                                    true})};
}

std::vector<Device> devicesFrom(const Arguments& arguments, const SessionData* session) {
    return findDevices(arguments.items("--device"), {*arguments.environment, {}, {}, printNote},
                       session);
}

Option baselineOption() {
    return {"--baseline", "RECIPE",
            "The recipe that speed-ups are relative to; auto, the default, is the first of bf16, "
            "fp16 and fp32 that the device has"};
}

Option libraryOption() {
    Names choices = enumNames<Library>;
    choices.emplace_back("auto");
    return {"--library", "NAME",
            "The library whose kernels to estimate; auto, the default, is the one that each device "
            "was calibrated with",
            choices};
}

std::vector<Option> analysisOptions() {
    return {baselineOption(),
            libraryOption(),
            {"--model",
             "NAME",
             "The model that makes the estimate: Rafter's, or torchao's roofline model",
             {"rafter", "torchao"}},
            {"--fuse-previous", "",
             "Assume that quantizing the input is fused into the previous operation"},
            {"--no-fuse-previous", "", "Turn off --fuse-previous where the session has it on"}};
}

AnalysisOverrides overridesFrom(const Arguments& arguments) {
    AnalysisOverrides overrides;
    if (const auto baseline = arguments.value("--baseline"))
        overrides.baseline.emplace(baseline == "auto" ? std::nullopt
                                                      : std::optional(recipeNamed(*baseline)));
    if (const auto model = arguments.value("--model"))
        overrides.model = model == "torchao" ? EstimateModel::Torchao : EstimateModel::Rafter;
    if (const auto library = arguments.value("--library"))
        overrides.library.emplace(fromName<Library>(*library));
    if (arguments.has("--fuse-previous") || arguments.has("--no-fuse-previous"))
        overrides.fusePrevious = arguments.has("--fuse-previous");
    return overrides;
}

Option sessionOption() {
    return naming(FileUse::Reads, {"--session", "FILE",
                                   "Add the results to a .rafter session, creating it if need be"});
}

Option explainOption() {
    return {"--explain", "",
            "Under the table, also give the reasons and what the estimates are based on"};
}

Option formatOption() {
    return {"--format", "FORMAT", "The output format; table by default", {"table", "csv", "json"}};
}

OutputFormat formatFrom(const Arguments& arguments) {
    const std::optional<std::string> format = arguments.value("--format");
    return format == "json"  ? OutputFormat::Json
           : format == "csv" ? OutputFormat::Csv
                             : OutputFormat::Table;
}

} // namespace rafter
