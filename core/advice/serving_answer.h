#pragma once

#include "core/advice/advice_tables.h"
#include "core/serving/serving.h"

// What `rafter serving` found, for people.
namespace rafter {

// The setting that fits and gets most tokens a second out of each device. May be null.
const ServingRecord* bestSettingOf(const Serving& serving);
std::string servingAnswer(const Serving& serving); // one sentence

// The answer with its table, followed by a detail section on what the estimates are based on.
std::vector<AdviceSection> servingSections(const Serving& serving);

// For each record, the settings that distinguish it from the others, apart from the batch:
// "fp8-rowwise, tp=2". The recipe is always included.
Names distinctSettings(const Serving& serving);
std::string commonSetting(const Serving& serving); // "vLLM, input=1024, output=256"
// The record must be usable.
Names describeSetting(const ServingRecord& record, const Serving& serving);

} // namespace rafter
