#include "core/service/observe.h"

#include "core/base/units.h"
#include "core/observe/quantization_loss.h"
#include "core/quant/observer_state.h"
#include "core/runner/worker_client.h"
#include "core/service/workers.h"
#include "core/workload/geometry.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

constexpr double workerShare = 0.25; // of the whole job's time, roughly

void addOtherKinds(std::vector<ObserverSpec>& observers, const Batches& batches,
                   std::vector<std::string>& notes) {
    for (std::size_t index = 0; index < namesOf(ObserverKind{}).size(); ++index) {
        ObserverSpec other = observers.front();
        other.kind = static_cast<ObserverKind>(index);
        const bool asked = std::ranges::count(observers, other.kind, &ObserverSpec::kind) > 0;
        // In a vector, every value would be a channel.
        if (asked || (other.isPerChannel() && channelCount(other) == elementCount(other)))
            continue;
        if (const auto reason = batches.whyUnsuited(other))
            notes.push_back(fmt::format("{} is left out: {}", nameOf(other.kind), *reason));
        else
            observers.push_back(other);
    }
}

Observation runObserver(WorkerClient& worker, const ObserverSpec& observer, Batches& batches,
                        const Progress& progress) {
    Observation observation = ObserverState(observer).observation();
    const std::size_t channels = observation.scale.size();
    for (std::size_t batch = 0; batch < batches.size(); ++batch) {
        progress(static_cast<double>(batch) / static_cast<double>(batches.size()));
        const auto elements = batches.elements(batch);
        observation = worker.observe(
            {batches.fitted(observer, batch), batch == 0, std::ssize(elements)}, elements);
    }
    for (const std::size_t size :
         {observation.min.size(), observation.max.size(), observation.rangeMin.size(),
          observation.rangeMax.size(), observation.scale.size(), observation.zeroPoint.size()}) {
        if (size != channels)
            throw WorkerUnavailable(
                fmt::format("The worker answered for {} channels, not {}.", size, channels));
    }
    return observation;
}

} // namespace

TensorReport observeFiles(const ObserveJob& job, const Context& context) {
    const auto phase = [progress = context.progress("observing")](double start,
                                                                  double share) -> Progress {
        return [=](double fraction) { progress(start + share * fraction); };
    };
    TensorReport report{.files = job.files};
    Batches batches(job.files, job.words, report.notes);
    std::vector<ObserverSpec> observers = batches.observers();
    if (job.everyKind)
        addOtherKinds(observers, batches, report.notes);
    {
        const std::unique_ptr<WorkerClient> worker = startWorker(job.target, context);
        report.deviceName = worker->hello().devices.at(worker->hello().deviceIndex).name;
        const double share = workerShare / static_cast<double>(observers.size());
        for (const ObserverSpec& observer : observers) {
            const Progress part =
                phase(share * static_cast<double>(report.observers.size()), share);
            report.observers.push_back({observer, runObserver(*worker, observer, batches, part)});
        }
    }
    measureQuantizationLoss(batches, report, phase(workerShare, 1 - workerShare));
    if (report.nanCount + report.infinityCount > 0) {
        report.notes.push_back(fmt::format("{} NaN and {} infinite values are left out.",
                                           formatCount(static_cast<double>(report.nanCount)),
                                           formatCount(static_cast<double>(report.infinityCount))));
    }
    return report;
}

} // namespace rafter
