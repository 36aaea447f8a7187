#include "core/protocol/result_json.h"

#include "core/base/json.h"
#include "core/base/units.h"
#include "core/workload/words.h"

#include <cmath>

namespace rafter {
namespace {

std::optional<double> secondsField(const nlohmann::json& object) {
    const auto microseconds = optionalField<double>(object, "time_us");
    if (!microseconds)
        return std::nullopt;
    if (*microseconds < 0)
        throw InputError("The field 'time_us' cannot be negative.");
    return *microseconds / microsecondsPerSecond;
}

} // namespace

Workload parseResolved(std::string_view words) {
    // Resolved words leave out only what an unquantized recipe implies, so any baseline serves.
    return resolved(parseWorkload(words), recipeNamed("fp32"));
}

nlohmann::json toJson(const Result& result) {
    nlohmann::json object = {{"workload", toWords(result.workload)},
                             {"status", nameOf(result.status)},
                             {"message", result.message},
                             {"provider", result.provider},
                             {"kernel", result.kernel},
                             {"warnings", result.warnings},
                             {"verified", result.verified}};
    if (result.timing) {
        object["time_us"] = result.timing->medianSeconds * microsecondsPerSecond;
        object["samples"] = result.timing->samples;
        object["quality"] = nameOf(result.timing->quality());
        if (result.timing->droppedShare > 0)
            object["dropped_share"] = result.timing->droppedShare;
        if (result.timing->spread)
            object["spread"] = *result.timing->spread;
        if (!result.timing->sampleRatios.empty())
            object["sample_ratios"] = result.timing->sampleRatios;
    }
    if (result.sqnrDb)
        object["sqnr_db"] = *result.sqnrDb;
    for (const auto& [key, value] : result.figures) {
        if (std::isfinite(value))
            object["figures"][key] = value;
    }
    for (const StageTime& stage : result.stages)
        object["stages"].push_back({{"name", stage.name},
                                    {"time_us", stage.seconds * microsecondsPerSecond},
                                    {"kernel", stage.kernel}});
    return object;
}

Result resultFromJson(const nlohmann::json& object) {
    Result result{.workload = parseResolved(requiredField<std::string>(object, "workload")),
                  .status = fieldOr(object, "status", Status::Ok),
                  .message = fieldOr<std::string>(object, "message"),
                  .provider = fieldOr<std::string>(object, "provider"),
                  .kernel = fieldOr<std::string>(object, "kernel"),
                  .sqnrDb = optionalField<double>(object, "sqnr_db"),
                  .figures = fieldOr<std::map<std::string, double>>(object, "figures"),
                  .warnings = fieldOr<Names>(object, "warnings")};
    if (result.status != Status::Ok)
        return result;
    // Before the field existed, workers had to verify. Saved output has it as 0 or 1.
    const nlohmann::json* verified = findField(object, "verified");
    result.verified = !verified || *verified == true || *verified == 1;
    restoreBothGradients(result);
    if (const auto seconds = secondsField(object)) {
        if (*seconds == 0)
            throw InputError("The field 'time_us' cannot be 0.");
        result.timing = {*seconds, optionalField<double>(object, "spread"),
                         fieldOr<std::int64_t>(object, "samples"),
                         fieldOr<double>(object, "drift")};
        result.timing->droppedShare = fieldOr<double>(object, "dropped_share");
        result.timing->sampleRatios = fieldOr<std::vector<double>>(object, "sample_ratios");
        if (const auto quality = optionalField<Quality>(object, "quality"))
            result.timing->disturbed = quality == Quality::Disturbed;
        else if (optionalField<RunKind>(object, "origin") != RunKind::Imported)
            restoreDisturbance(result);
    }
    if (result.figures.erase(disturbedStagesFigure) > 0)
        return result;
    for (const nlohmann::json& stage : arrayField(object, "stages")) {
        if (const auto seconds = secondsField(stage))
            result.stages.push_back({requiredField<std::string>(stage, "name"), *seconds,
                                     fieldOr<std::string>(stage, "kernel")});
    }
    return result;
}

} // namespace rafter
