#pragma once

#include "core/serving/serving.h"

// The notes and warnings that go with a serving estimate, as sentences.
namespace rafter {

// The features of this model or device, such as "latent attention", that none of the measured
// requests behind the tuning had.
Names uncheckedPartsOf(const ServedModel& model, const Device& device);

void noteCheckpoint(const CheckpointQuantization& checkpoint, const ServingQuestion& question,
                    Names& notes);
// `positions` is the longest sequence that the config names, or 0.
void addWarnings(const ServedModel& model, const ServingRecord& record, std::int64_t positions,
                 Names& warnings);

} // namespace rafter
