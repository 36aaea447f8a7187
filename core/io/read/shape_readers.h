#pragma once

#include "core/io/read/shapes.h"

// One reader for each format of shapes.
namespace rafter {

struct SourceRows {
    std::vector<SourceRow> rows;
    std::vector<std::string> notes;
};

// The job's words override the rows.
ShapeList shapesOfRows(SourceRows read, const ShapesJob& job);

SourceRows readMiopenLines(std::string_view text, const std::string& sourceName);
ShapeList readMiopenShapes(const ShapesJob& job);
ShapeList readShapeTable(const ShapesJob& job);
ShapeList readWordShapes(const ShapesJob& job);
// The products of a trace, with their counts, whether or not it has times for them.
ShapeList readBenchmarkShapes(const ShapesJob& job);
ShapeList readTraceShapes(const ShapesJob& job);
// These readers use some words, such as `tokens`, to size the model.
ShapeList readModelConfig(const ShapesJob& job);
ShapeList readOnnx(const ShapesJob& job);
ShapeList readCapture(const ShapesJob& job);

// Returns the config.json in a model's folder, and any other source unchanged.
Source configOf(const Source& source);

} // namespace rafter
