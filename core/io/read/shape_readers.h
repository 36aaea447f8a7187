#pragma once

#include "core/io/read/shapes.h"

// One reader for each format of shapes.
namespace rafter {

struct SourceRows {
    std::vector<SourceRow> rows;
    std::vector<std::string> notes;
};

SourceRows readMiopenLines(std::string_view text, const std::string& sourceName);

// The products of a trace, with their counts, whether or not it has times for them.
SourceRows readTraceShapes(const Source& source, const std::vector<Word>& words,
                           const Progress& progress);

// Models take some of the words themselves.
ShapeList readModelConfig(const Source& source, std::vector<Word> words);
ShapeList readOnnx(const Source& source, std::vector<Word> words, const Progress& progress);

// A model's folder stands for the config.json in it; any other source for itself.
Source configOf(const Source& source);

} // namespace rafter
