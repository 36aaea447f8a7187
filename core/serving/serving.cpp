#include "core/serving/serving.h"

#include "core/analysis/evidence.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/read/hugging_face/served_config.h"
#include "core/serving/remarks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rafter {
namespace {

constexpr std::int64_t tokensInPrefillStep = 8192; // the usual limit of chunked prefill
constexpr double uncheckedSpread = 0.4;

// Servers run fp8 and fp4 weights on a GPU that lacks that arithmetic, by unpacking them.
Recipe recipeRunOn(const Device& device, const Recipe& recipe) {
    if (!whyUnsupported({.recipe = recipe}, device))
        return recipe;
    if (const Recipe* weightOnly = weightOnlyFormOf(recipe))
        return *weightOnly;
    return recipe.name == "fp8-block" ? recipeNamed("w8a16-fp8") : recipe;
}

void requireShareable(const ServedModel& model, const ServingSetting& setting) {
    if (model.experts.empty() && (setting.expertSplit > 1 || setting.scope == Scope::Experts))
        throw WordError(setting.expertSplit > 1 ? "ep" : "scope",
                        fmt::format("The model has no experts for {} to apply to.",
                                    setting.expertSplit > 1 ? "ep" : "scope=experts"));
    if (setting.devices % setting.expertSplit != 0)
        throw WordError("ep", fmt::format("ep={} does not divide tp={}, which counts all devices.",
                                          setting.expertSplit, setting.devices));
    for (const ServedModel::Experts& experts : model.experts) {
        if (experts.shape.experts % setting.expertSplit != 0)
            throw WordError("ep", fmt::format("ep={} does not divide the {} experts.",
                                              setting.expertSplit, experts.shape.experts));
    }
}

std::string basisOf(const ServingRecord& record, const ServedModel& model,
                    const std::string& gemmLibrary) {
    if (!record.hasTimes())
        return record.request.whyNone;
    Names parts = {fmt::format("estimated for {}", titleOf(record.library))};
    if (libraryNamedIn(gemmLibrary) != record.library)
        parts.push_back("linear layers by " + elided(gemmLibrary, 60));
    Names borrowed;
    for (std::size_t part = 0; part < stepPartCount; ++part) {
        if (record.request.borrowedSeconds[part] > 0.02 * record.request.total())
            borrowed.push_back(enumNames<StepPart>[part]);
    }
    if (!borrowed.empty())
        parts.push_back("borrowed: " + joinText(borrowed, ", "));
    for (const std::string& part : uncheckedPartsOf(model, *record.device))
        parts.push_back(part + " is outside what was checked");
    return joinText(parts, "; ");
}

// What a step saves beyond what the bounds of its parts explain.
double unexplainedSeconds(const StepTime& baseline, const StepTime& own) {
    double seconds = 0;
    for (std::size_t part = 0; part < stepPartCount; ++part) {
        if (own.boundSeconds[part] == 0)
            continue;
        const double most =
            mostBorrowedSpeedup(baseline.boundSeconds[part], own.boundSeconds[part]);
        seconds += std::max(0.0, baseline.seconds[part] - most * own.seconds[part]);
    }
    return seconds;
}

bool gainExceedsBounds(const ServingRecord& baseline, const ServingRecord& own) {
    constexpr double clearShare = 0.1;
    const auto steps = static_cast<double>(own.setting.outputTokens - 1);
    return baseline.request.total() > own.request.total() &&
           unexplainedSeconds(baseline.allPrefills, own.allPrefills) +
                   steps * unexplainedSeconds(baseline.decode, own.decode) >
               clearShare * baseline.request.total();
}

// Estimates do not rank libraries, so devices are compared in one.
std::vector<StepEstimator> estimatorsOn(const std::vector<Device>& devices, AnalysisOptions options,
                                        Names& notes) {
    std::vector<StepEstimator> estimators;
    for (const Device& device : devices) {
        if (device.isCpu() || !findRoof(device, "dram"))
            throw InputError(
                fmt::format("Serving is estimated for GPUs with known roofs, and {} is "
                            "not one. `rafter devices` lists them.",
                            elided(device.id, 40)));
        estimators.emplace_back(std::make_shared<const Device>(device), options);
    }
    if (std::ranges::adjacent_find(estimators, std::not_equal_to(), &StepEstimator::library) ==
        estimators.end())
        return estimators;
    notes.emplace_back("These devices' default libraries differ, so all are estimated with SGLang. "
                       "--library chooses another.");
    options.library = Library::Sglang;
    for (std::size_t index = 0; index < devices.size(); ++index)
        estimators[index] = StepEstimator(estimators[index].device(), options);
    return estimators;
}

class Server {
public:
    Server(const ServingQuestion& question, Serving& serving)
        : m_question(question), m_config(question.config, question.modelName), m_serving(serving) {}

    const ServedConfig& config() const { return m_config; }

    const ServedModel& modelFor(const ServingSetting& setting) {
        auto known = m_models.find(setting.devices);
        if (known == m_models.end())
            known = m_models.emplace(setting.devices, m_config.modelOn(setting.devices)).first;
        requireShareable(known->second, setting);
        return known->second;
    }

    ServingRecord recordOf(const ServedModel& model, ServingSetting setting,
                           StepEstimator& estimator) {
        const Device& device = *estimator.device();
        const Recipe asked = setting.recipe.value_or(estimator.baseline());
        setting.recipe = recipeRunOn(device, asked);
        if (setting.recipe != asked)
            addOnce(m_serving.notes,
                    fmt::format("{} has no arithmetic for {}, so it runs those weights as {}.",
                                device.id, asked.name, setting.recipe->name));
        ServingRecord record = timed(model, setting, estimator);
        record.baseline = estimator.baseline();
        record.basis = basisOf(record, model, estimator.gemmLibrary());
        if (!libraryNamedIn(estimator.gemmLibrary()))
            addOnce(m_serving.notes,
                    fmt::format("On {}, linear layers are estimated from a calibration on {}.",
                                device.id, elided(estimator.gemmLibrary(), 60)));
        if (!record.hasTimes())
            return record;
        const bool isUnchecked = !uncheckedPartsOf(model, device).empty();
        record.spread =
            std::hypot(tuningOf(record.library).spread, isUnchecked ? uncheckedSpread : 0,
                       record.request.spreadSeconds / record.request.total());
        if (m_question.dollarsPerHour)
            record.dollarsPerMillionTokens =
                *m_question.dollarsPerHour / 3600 / record.tokensPerDeviceSecond() * 1e6;
        setting.recipe = record.baseline = estimator.options().baselineOn(device);
        setting.hasFp8Cache = false;
        if (const ServingRecord plain = timed(model, setting, estimator); plain.hasTimes()) {
            record.speedup = plain.request.total() / record.request.total();
            record.gainExceedsBounds = gainExceedsBounds(plain, record);
            record.baselineFits = plain.fits().value_or(true);
        }
        return record;
    }

    std::optional<ServingSetting> smallestFitOf(const ServingRecord& record) {
        constexpr std::int64_t mostTried = 64;
        for (ServingSetting setting = record.setting; (setting.devices *= 2) <= mostTried;) {
            try {
                if (memoryOf(modelFor(setting), setting, *record.device).largestBatch >=
                    setting.batch)
                    return setting;
            } catch (const WordError&) {
                break; // nor will twice as many divide it
            }
        }
        return std::nullopt;
    }

private:
    static ServingRecord timed(const ServedModel& model, const ServingSetting& setting,
                               StepEstimator& estimator) {
        ServingRecord record{estimator.device(), estimator.library(), setting,
                             memoryOf(model, setting, *estimator.device())};
        record.prefill =
            estimator.estimate(model, setting, {1, setting.inputTokens, setting.inputTokens});
        record.decode = estimator.estimate(
            model, setting,
            {setting.batch, 1, setting.inputTokens + ceilDiv(setting.outputTokens, 2)});
        // Short prompts share a step, and so one pass over the weights.
        const std::int64_t together =
            std::clamp<std::int64_t>(tokensInPrefillStep / setting.inputTokens, 1, setting.batch);
        record.request.add(estimator.estimate(model, setting,
                                              {together, setting.inputTokens, setting.inputTokens}),
                           static_cast<double>(setting.batch) / static_cast<double>(together));
        record.allPrefills = record.request;
        record.request.add(record.decode, static_cast<double>(setting.outputTokens - 1));
        return record;
    }

    const ServingQuestion& m_question;
    ServedConfig m_config;
    Serving& m_serving;
    std::map<std::int64_t, ServedModel> m_models;
};

} // namespace

// However wide the interval, no request beats its operations' bounds.
double ServingRecord::lowLatencySeconds() const {
    return std::max(request.total() * std::exp(-spread),
                    std::reduce(request.boundSeconds.begin(), request.boundSeconds.end()));
}

double ServingRecord::highLatencySeconds() const {
    return request.total() * std::exp(spread);
}

double ServingRecord::cacheBytes() const {
    return static_cast<double>(setting.batch) * memory.cacheBytesPerRequest;
}

std::optional<bool> ServingRecord::fits() const {
    return memory.largestBatch ? std::optional(setting.batch <= *memory.largestBatch)
                               : std::nullopt;
}

double ServingRecord::tokensPerUserSecond() const {
    return static_cast<double>(setting.outputTokens) / request.total();
}

double ServingRecord::tokensPerSecond() const {
    return static_cast<double>(setting.batch) * tokensPerUserSecond();
}

double ServingRecord::tokensPerDeviceSecond() const {
    return tokensPerSecond() / static_cast<double>(setting.devices);
}

Serving estimateServing(const ServingQuestion& question, const std::vector<Device>& devices,
                        const AnalysisOptions& options, const Progress& progress) {
    Serving serving{question.modelName};
    Server server(question, serving);
    const CheckpointQuantization checkpoint = server.config().quantization();
    noteCheckpoint(checkpoint, question, serving.notes);
    std::vector<StepEstimator> estimators = estimatorsOn(devices, options, serving.notes);
    if (question.dollarsPerHour && devices.size() > 1)
        serving.notes.emplace_back("The one price applies to every device.");
    const std::vector<ServingSetting> settings = expandSettings(question.words, checkpoint);
    const std::int64_t positions = server.config().positionCount();
    std::optional<WordError> firstMisfit;
    for (std::size_t index = 0; index < settings.size(); ++index) {
        if (progress)
            progress(static_cast<double>(index) / static_cast<double>(settings.size()));
        const ServedModel* model = nullptr;
        try {
            model = &server.modelFor(settings[index]);
        } catch (const WordError& misfit) { // as tp=2 ep=4 in a list of each
            firstMisfit = firstMisfit.value_or(misfit);
            addOnce(serving.notes, std::string(misfit.what()) + " Those settings are left out.");
            continue;
        }
        for (StepEstimator& estimator : estimators) {
            serving.records.push_back(server.recordOf(*model, settings[index], estimator));
            addWarnings(*model, serving.records.back(), positions, serving.warnings);
        }
    }
    if (serving.records.empty() && firstMisfit)
        throw WordError(*firstMisfit);
    if (!serving.records.empty() && serving.records.front().fits() == false)
        serving.smallestFit = server.smallestFitOf(serving.records.front());
    std::ranges::copy(server.config().notes(), std::back_inserter(serving.notes));
    return serving;
}

} // namespace rafter
