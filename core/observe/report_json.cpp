#include "core/observe/report_json.h"

#include "core/base/json.h"
#include "core/workload/words.h"

#include <cmath>

namespace rafter {
namespace {

// JSON has no infinity, which is the SQNR of a tensor that loses nothing.
void putDecibels(nlohmann::json& object, std::optional<double> decibels) {
    if (decibels && std::isinf(*decibels))
        object["exact"] = true;
    else if (decibels)
        object["sqnr_db"] = *decibels;
}

std::optional<double> decibelsIn(const nlohmann::json& object) {
    return fieldOr<bool>(object, "exact") ? HUGE_VAL : optionalField<double>(object, "sqnr_db");
}

} // namespace

std::string tensorReportText(const TensorReport& report) {
    nlohmann::json object = {
        {"device", report.deviceName},       {"values", report.valueCount},
        {"nans", report.nanCount},           {"infinities", report.infinityCount},
        {"min", report.histogram.min},       {"max", report.histogram.max},
        {"counts", report.histogram.counts}, {"notes", report.notes}};
    for (const std::filesystem::path& file : report.files)
        object["files"].push_back(std::filesystem::absolute(file).string());
    for (const ObserverFinding& finding : report.observers) {
        nlohmann::json entry = {{"words", toWords({.shape = finding.observer})},
                                {"reply", encode(Reply{.body = finding.observation})},
                                {"clipped", finding.clippedFraction}};
        putDecibels(entry, finding.sqnrDb);
        object["observers"].push_back(std::move(entry));
    }
    for (const RecipeFinding& finding : report.recipes) {
        nlohmann::json entry = {{"recipe", finding.recipe->name}};
        putDecibels(entry, finding.sqnrDb);
        object["recipes"].push_back(std::move(entry));
    }
    return dumpJson(object);
}

TensorReport tensorReportFromText(std::string_view text) {
    const nlohmann::json object = parseJson(text, "The session's report on tensors");
    TensorReport report{.deviceName = fieldOr<std::string>(object, "device"),
                        .valueCount = fieldOr<std::uint64_t>(object, "values"),
                        .nanCount = fieldOr<std::uint64_t>(object, "nans"),
                        .infinityCount = fieldOr<std::uint64_t>(object, "infinities"),
                        .histogram = {fieldOr<double>(object, "min"),
                                      fieldOr<double>(object, "max"),
                                      fieldOr<std::vector<std::uint64_t>>(object, "counts")},
                        .notes = fieldOr<Names>(object, "notes")};
    for (const std::string& file : requiredField<Names>(object, "files"))
        report.files.emplace_back(file);
    for (const nlohmann::json& entry : arrayField(object, "observers")) {
        const Workload workload = parseWorkload(requiredField<std::string>(entry, "words"));
        const Reply reply = decodeReply(requiredField<std::string>(entry, "reply"));
        const auto* observation = std::get_if<Observation>(&reply.body);
        if (!observation || workload.op() != Operation::Observer ||
            observation->min.size() != observation->max.size())
            throw InputError("The session's report on tensors is damaged.");
        report.observers.push_back({workload.observer(), *observation, decibelsIn(entry),
                                    fieldOr<double>(entry, "clipped")});
    }
    for (const nlohmann::json& entry : arrayField(object, "recipes"))
        report.recipes.push_back(
            {recipeNamed(requiredField<std::string>(entry, "recipe")), decibelsIn(entry)});
    return report;
}

} // namespace rafter
