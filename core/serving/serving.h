#pragma once

#include "core/base/progress.h"
#include "core/serving/step.h"

// Whole requests: their latency, the tokens a second, and whether the model fits.
namespace rafter {

constexpr double usableMemoryShare = 0.9; // servers leave the rest to activations and the runtime

struct ServingQuestion {
    std::string modelName;
    std::string config; // the text of its config.json
    std::vector<Word> words;
    std::optional<double> dollarsPerHour; // of one device
};

// The memory that the model takes on one device.
struct ServingMemory {
    double weightBytes = 0;
    double cacheBytesPerRequest = 0;
    std::optional<std::int64_t> largestBatch; // empty if the device's memory is not known
};

struct ServingRecord {
    std::shared_ptr<const Device> device;
    Library library = Library::Sglang;
    ServingSetting setting; // with the recipe that the device runs
    ServingMemory memory;
    StepTime prefill;     // of one request
    StepTime decode;      // one step of the whole batch, halfway through the output
    StepTime allPrefills; // of the batch, which a request also waits for
    StepTime request;     // allPrefills, and output − 1 decode steps
    double spread = 0;    // of the latency: half the 80% interval, in the logarithm
    std::optional<double> speedup;
    Recipe baseline;
    bool baselineFits = true;
    // The speed-up is more than the bounds explain, as when the library's baseline kernel is slow.
    bool gainExceedsBounds = false;
    std::optional<double> dollarsPerMillionTokens;
    std::string basis;

    bool hasTimes() const { return request.whyNone.empty(); }
    bool isBaseline() const { return setting.recipe == baseline && !setting.hasFp8Cache; }
    double lowLatencySeconds() const; // the ends of the 80% interval
    double highLatencySeconds() const;
    double cacheBytes() const;
    std::optional<bool> fits() const;
    bool isUsable() const { return hasTimes() && fits().value_or(true); }
    double tokensPerSecond() const; // generated, by all devices for all users
    double tokensPerDeviceSecond() const;
    double tokensPerUserSecond() const;
};

struct Serving {
    std::string modelName;
    std::vector<ServingRecord> records; // in input order, the devices varying fastest
    Names warnings;                     // where the estimate is outside what was checked
    Names notes;                        // what was assumed or left out
    // If nothing fits: the first record's setting on the fewest devices that do hold the model, if
    // any do.
    std::optional<ServingSetting> smallestFit;
};

// Throws InputError, or Cancelled from `progress`.
Serving estimateServing(const ServingQuestion& question, const std::vector<Device>& devices,
                        const AnalysisOptions& options, const Progress& progress = {});

ServingMemory memoryOf(const ServedModel& model, const ServingSetting& setting,
                       const Device& device);

} // namespace rafter
