#include "core/service/serving.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "core/advice/serving_answer.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/service/sessions.h"
#include "core/serving/serving_records.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

ServingQuestion questionFrom(const Arguments& arguments) {
    const std::optional<std::string> path = arguments.value("--from");
    if (!path)
        throw InputError("serving needs a model, as in --from config.json.");
    const WordLine line = wordsFromArguments(arguments.positional);
    if (line.op)
        throw InputError("serving takes a whole model, and no operation. For one operation, use "
                         "`rafter predict`.");
    ServingQuestion question = servingQuestionAbout(sourceFrom(*path, arguments), line.words);
    if (arguments.has("--device"))
        question.dollarsPerHour.reset(); // a session's was that of its own devices
    if (const std::optional<double> price = arguments.number("--price")) {
        if (*price <= 0)
            throw InputError(
                "--price must be above 0: it is the price of one device in dollars per hour.");
        question.dollarsPerHour = price;
    }
    return question;
}

int runServing(const Arguments& arguments) {
    const ServingQuestion question = questionFrom(arguments);
    std::vector<Device> devices = devicesFrom(arguments);
    AnalysisOverrides overrides = overridesFrom(arguments);
    if (const std::string path = *arguments.value("--from"); looksLikeSession(path)) {
        const SessionData session = readSession(path);
        const AnalysisOptions kept = settle(&session, overrides, *arguments.environment);
        overrides.baseline = kept.baseline;
        overrides.library = kept.library;
        devices = devices.empty() ? servingDevicesOf(session) : devices;
    }
    if (devices.empty())
        throw InputError(
            "serving needs --device, as in --device h100-sxm. `rafter devices` lists them.");
    const Serving answer = serving(question, devices, overrides, quickContext(arguments));
    std::ranges::for_each(answer.notes, printNote);
    if (const OutputFormat format = formatFrom(arguments); format != OutputFormat::Table) {
        std::ranges::for_each(answer.warnings, printNote);
        printTable(servingRecords(answer), format);
        return exitDone;
    }
    for (const AdviceSection& section : servingSections(answer)) {
        if (!section.isDetail || arguments.has("--explain"))
            printSection(section);
    }
    return exitDone;
}

std::string servingWordsHelp() {
    Names words;
    for (const WordInfo& word : servingWords())
        words.push_back(
            fmt::format("{}: {}{}", word.key, word.help,
                        word.defaultValue.empty() ? "" : " (" + word.defaultValue + ")"));
    return "Each may be a list or a range. " + joinText(words, ". ");
}

} // namespace

Command servingCommand() {
    return {
        .name = "serving",
        .summary = "Estimate a whole model's latency, tokens a second and memory",
        .positionalName = "WORDS",
        .positionalHelp = servingWordsHelp(),
        .options = joinOptions(
            {{naming(FileUse::Reads,
                     {"--from", "FILE", "A model's config.json or folder, or a session with one"}),
              encodingOption()},
             deviceOptions(),
             {libraryOption(),
              baselineOption(),
              {"--price", "DOLLARS",
               "The price of one device per hour, from which the cost of tokens is computed"},
              sessionOption(),
              explainOption(),
              formatOption()}}),
        .examples = {"rafter serving --from config.json input=1024 output=256 batch=1..256 "
                     "recipe=bf16,fp8-rowwise --device h100-sxm",
                     "rafter serving --from config.json input=32k tp=4,8 kv=bf16,fp8 --device "
                     "h200-sxm,b200 --library vllm"},
        .run = runServing};
}

} // namespace rafter
