#pragma once

#include "core/analysis/row.h"
#include "core/device/device_identity.h"
#include "core/workload/variant.h"

#include <set>

// How the views put rows into words. Plain text, never markup.
namespace rafter {

// The lines of a hover card.
std::vector<std::string> describeRow(const Row& row);

// "estimate" or "bound": where the row lies while it has no measurement.
std::string predictionSource(const Row& row);

std::string joinedWithAnd(const std::vector<std::string>& parts);

// Sentences for under a figure: what the rows' estimates rest on, and how they were measured.
std::optional<std::string> basisNote(const std::set<Basis>& bases);
std::vector<std::string> provenanceNotes(const std::vector<Row>& rows,
                                         const std::vector<std::size_t>& shown);

} // namespace rafter
