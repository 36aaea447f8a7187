#pragma once

#include "core/network/shape_list.h"
#include "core/workload/words.h"

#include <memory>
#include <vector>

namespace rafter {

// A model's rows before the user's words multiply them. Each row has one layer.
struct ModelRows {
    std::vector<SourceRow> rows;
    std::vector<std::shared_ptr<const ModelLayer>> layers;
};

// Fills in the list's workloads and their layers.
void expandModelRows(const ModelRows& model, const std::vector<Word>& words, ShapeList& list);

} // namespace rafter
