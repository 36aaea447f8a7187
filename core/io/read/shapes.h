#pragma once

#include "core/base/progress.h"
#include "core/io/read/source.h"
#include "core/network/shape_list.h"
#include "core/workload/words.h"

namespace rafter {

struct ShapesJob {
    const Source& source;
    const std::vector<Word>& words;
    const Progress& progress;
};

// Reads the workloads of any file, including a file of times. Words such as `tokens` and `tp` size
// a model, and the other words override its rows. Throws InputError (WordError if one word is at
// fault), or Cancelled from `progress`.
ShapeList readShapes(const Source& source, const std::vector<Word>& words = {},
                     const Progress& progress = {});

} // namespace rafter
