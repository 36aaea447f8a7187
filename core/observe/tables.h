#pragma once

#include "core/io/write/table.h"
#include "core/observe/report.h"

namespace rafter {

// The observer's kind, and those of its words that are not at their defaults.
std::string observerLabel(const ObserverSpec& observer);

// One record for each observer, or in CSV for each of its channels. For OutputFormat::Table, a few
// columns of formatted text.
Table observerTable(const TensorReport& report, OutputFormat format);

// One record of formatted text for each recipe.
Table recipeTable(const TensorReport& report);

} // namespace rafter
