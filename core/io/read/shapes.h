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

// Takes `tokens`, `tp`, `context` and `batch` from the words where the source is a model, and lets
// the rest override its rows. Measurements give their shapes too. Throws InputError (WordError if
// one word is at fault), or Cancelled from `progress`.
ShapeList readShapes(const Source& source, const std::vector<Word>& words = {},
                     const Progress& progress = {});

} // namespace rafter
