#include "core/estimate/calibrate.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/estimate/estimator.h"
#include "core/estimate/speedup.h"
#include "core/estimate/training.h"
#include "core/workload/fused_sizes.h"
#include "core/workload/operation.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>
#include <random>
#include <set>
#include <unordered_map>

namespace rafter {
namespace {

constexpr std::size_t foldCount = 5;

struct Group {
    Form form;
    std::vector<const TimedWorkload*> times;
};

// What is left out together: a layer's weights, at every m.
using LayerKey = std::vector<std::int64_t>;

LayerKey layerOf(const Workload& workload) {
    if (workload.op() == Operation::Attention) {
        const AttentionShape& shape = workload.attention();
        return {-1, shape.heads, shape.keyHeads, shape.headSize, shape.window};
    }
    if (workload.op() == Operation::Moe) {
        const MoeShape& moe = workload.moe();
        return {-2,
                moe.hidden,
                moe.channels,
                moe.experts,
                moe.expertsPerToken,
                moe.channelSplit,
                moe.expertSplit};
    }
    if (!workload.isProduct())
        return {0, workload.rules().dimensions.back().get(workload)};
    const GemmView view = gemmView(workload);
    return {view.n, view.k};
}

std::vector<Group> groupByForm(const std::vector<TimedWorkload>& times) {
    std::vector<Group> groups;
    for (const TimedWorkload& time : times) {
        const Form form = formOf(time.workload);
        auto group = std::ranges::find(groups, form, &Group::form);
        if (group == groups.end())
            group = groups.insert(group, {form});
        group->times.push_back(&time);
    }
    return groups;
}

void keepCommonestLibrary(Group& group, Names& notes) {
    std::map<std::pair<std::string, std::string>, std::size_t> counts;
    for (const TimedWorkload* time : group.times)
        ++counts[{time->library, time->source}];
    const auto kept =
        std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
    const std::size_t dropped = std::erase_if(group.times, [&](const TimedWorkload* time) {
        return time->library != kept.first || time->source != kept.second;
    });
    if (dropped > 0)
        notes.push_back(fmt::format(
            "{}: fitted on {} ({}), leaving out {} times from other libraries or conditions.",
            describeForm(group.form), kept.first, kept.second, dropped));
}

std::optional<std::string> whyUnfit(const Group& group, const Device& device) {
    const Workload& workload = group.times.front()->workload;
    if (workload.rules().kind == OperationKind::Other)
        return "the estimate has no model of its shape";
    if (!machineOf(device, workload))
        return fmt::format("{} has no roof for it", device.id);
    if (group.times.size() < fewestSamplesPerForm)
        return fmt::format("it has {} and needs {}", countOf(group.times.size(), "time"),
                           fewestSamplesPerForm);
    return std::nullopt;
}

// One deal for all forms, so that both sides of a speed-up are left out together.
std::map<LayerKey, std::size_t> dealLayers(const std::vector<TimedWorkload>& times) {
    std::map<LayerKey, std::size_t> folds;
    for (const TimedWorkload& time : times)
        folds[layerOf(time.workload)] = 0;
    std::vector<std::size_t*> deck;
    std::mt19937 random; // its own output, unlike std::shuffle's, is fixed by the standard
    for (auto& [layer, fold] : folds) {
        fold = deck.size() % foldCount;
        deck.push_back(&fold);
        std::swap(fold, *deck[random() % deck.size()]);
    }
    return folds;
}

class FormFitter {
public:
    FormFitter(const Group& group, const Device& device,
               const std::map<LayerKey, std::size_t>& layerFolds)
        : m_group(group), m_device(device) {
        for (const TimedWorkload* time : group.times) {
            const Workload& workload = time->workload;
            const ModelledMachine machine = machineOf(device, workload).value();
            m_samples.push_back(
                {launchesOf(workload, expandStages(workload), device, machine), time->seconds});
            m_folds.push_back(layerFolds.at(layerOf(workload)));
        }
        m_byShape = std::set(m_folds.begin(), m_folds.end()).size() < 3;
        for (std::size_t index = 0; m_byShape && index < m_folds.size(); ++index)
            m_folds[index] = index % foldCount;
    }

    bool byShape() const { return m_byShape; }

    // Returns the fit on all times, and a prediction of each from the fit without its fold.
    Fit run(std::vector<Prediction>& heldOut) const {
        std::vector<std::future<Fit>> training;
        for (std::size_t fold = 0; fold <= foldCount; ++fold)
            training.push_back(
                std::async(std::launch::async, [=, this] { return trainWithout(fold); }));
        std::vector<Fit> fits;
        fits.reserve(training.size());
        for (std::future<Fit>& fit : training)
            fits.push_back(fit.get());

        heldOut.resize(m_samples.size());
        for (std::size_t fold = 0; fold < foldCount; ++fold)
            predictFold(fits[fold], fold, heldOut);
        // A fold's interval comes from the other folds' errors, so that its coverage is a test too.
        for (std::size_t fold = 0; fold <= foldCount; ++fold)
            fits[fold].bands = bandsWithout(fold, heldOut);
        for (std::size_t fold = 0; fold < foldCount; ++fold)
            predictFold(fits[fold], fold, heldOut);
        return fits.back();
    }

private:
    Fit trainWithout(std::size_t fold) const {
        TrainingSet samples;
        for (std::size_t index = 0; index < m_samples.size(); ++index) {
            if (m_folds[index] != fold)
                samples.push_back(&m_samples[index]);
        }
        const TimedWorkload& first = *m_group.times.front();
        Fit fit{.form = m_group.form,
                .library = first.library,
                .source = first.source,
                .servingLibrary = libraryNamedIn(first.library),
                .bands = {{1, 0, 0}}};
        trainFit(fit, samples);
        return fit;
    }

    std::vector<IntervalBand> bandsWithout(std::size_t fold,
                                           const std::vector<Prediction>& heldOut) const {
        std::vector<HeldOutTime> times;
        for (std::size_t index = 0; index < m_samples.size(); ++index) {
            if (m_folds[index] != fold)
                times.push_back({heldOut[index].estimate.seconds, m_samples[index].seconds});
        }
        return intervalBandsOf(std::move(times));
    }

    void predictFold(const Fit& fit, std::size_t fold, std::vector<Prediction>& heldOut) const {
        Estimator estimator(m_device, std::make_shared<CalibrationSet>(
                                          CalibrationSet{{Calibration{m_device, {fit}}}}));
        for (std::size_t index = 0; index < m_samples.size(); ++index) {
            if (m_folds[index] != fold)
                continue;
            const Workload& workload = m_group.times[index]->workload;
            heldOut[index] = estimator.predict(workload, expandStages(workload)).value();
            heldOut[index].fit = nullptr;
        }
    }

    const Group& m_group;
    const Device& m_device;
    std::vector<TrainingSample> m_samples;
    std::vector<std::size_t> m_folds;
    bool m_byShape = false;
};

void scoreSpeedups(const std::vector<Group>& groups,
                   const std::vector<std::vector<Prediction>>& heldOut, const Device& device,
                   std::vector<FitReport>& reports) {
    const Recipe& baseline = baselineRecipe(device);
    std::unordered_map<std::string, std::pair<std::size_t, std::size_t>> places;
    for (std::size_t group = 0; group < groups.size(); ++group) {
        for (std::size_t index = 0; index < groups[group].times.size(); ++index) {
            const Workload& workload = groups[group].times[index]->workload;
            if (workload.recipe == baseline)
                places[caseKey(workload)] = {group, index};
        }
    }
    for (std::size_t group = 0; group < groups.size(); ++group) {
        for (std::size_t index = 0; index < groups[group].times.size(); ++index) {
            const TimedWorkload& time = *groups[group].times[index];
            if (!time.workload.hasBaseline() ||
                (time.workload.recipe == baseline && !hasOwnCacheType(time.workload)))
                continue;
            const auto place = places.find(caseKey(baselineOf(time.workload, baseline)));
            if (place == places.end())
                continue;
            const auto [baseGroup, baseIndex] = place->second;
            const Speedup speedup = ratioOf(heldOut[baseGroup][baseIndex], heldOut[group][index]);
            reports[group].speedups.push_back(
                {groups[baseGroup].times[baseIndex]->seconds / time.seconds, speedup.value,
                 speedup.low, speedup.high});
        }
    }
}

} // namespace

std::optional<double> FitReport::verdictsRight() const {
    if (speedups.empty())
        return std::nullopt;
    const auto right = std::ranges::count_if(speedups, [](const Scored& speedup) {
        return (speedup.measured > gainThreshold) == (speedup.estimated > gainThreshold);
    });
    return static_cast<double>(right) / static_cast<double>(speedups.size());
}

CalibrationOutcome calibrate(const std::vector<TimedWorkload>& times, const Device& device,
                             const Progress& progress) {
    CalibrationOutcome outcome{.calibration = {device}};
    std::vector<Group> groups;
    for (Group& group : groupByForm(times)) {
        keepCommonestLibrary(group, outcome.notes);
        if (const auto reason = whyUnfit(group, device))
            outcome.notes.push_back(
                fmt::format("{} is left out: {}.", describeForm(group.form), *reason));
        else
            groups.push_back(std::move(group));
    }
    if (groups.empty())
        throw InputError(fmt::format("There is nothing to calibrate {} on. {}", device.id,
                                     joinText(outcome.notes, " ")));

    const auto layerFolds = dealLayers(times);
    std::vector<std::vector<Prediction>> heldOut;
    for (const Group& group : groups) {
        if (progress)
            progress(static_cast<double>(heldOut.size()) / static_cast<double>(groups.size()));
        const FormFitter fitter(group, device, layerFolds);
        const Fit& fit = outcome.calibration.fits.emplace_back(fitter.run(heldOut.emplace_back()));
        FitReport report{.form = fit.form, .library = fit.library, .byShape = fitter.byShape()};
        for (std::size_t index = 0; index < group.times.size(); ++index) {
            const Estimate& estimate = heldOut.back()[index].estimate;
            report.scored.push_back({group.times[index]->seconds, estimate.seconds,
                                     estimate.lowSeconds, estimate.highSeconds});
        }
        if (report.byShape)
            outcome.notes.push_back(
                fmt::format("{} has too few layers to hold any out for validation, so its error "
                            "applies only to those layers.",
                            describeForm(fit.form)));
        outcome.reports.push_back(std::move(report));
    }
    scoreSpeedups(groups, heldOut, device, outcome.reports);
    return outcome;
}

} // namespace rafter
