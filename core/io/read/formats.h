#pragma once

#include "core/io/read/measurement_readers.h"
#include "core/io/read/shapes.h"

namespace rafter {

class FileStart;

// Where a file goes: to readShapes, readMeasurements, a session, the observers or the catalogue.
enum class FileRole { Shapes, Measurements, Session, Tensor, Device };

// One row of the table in formats.cpp.
struct FileFormat {
    std::string_view id;
    std::string description; // "a PyTorch profiler trace"
    FileRole role = FileRole::Shapes;
    // A binary format has the first, and a text format the second.
    bool (*hasSignature)(std::string_view firstBytes) = nullptr;
    bool (*matches)(const FileStart& start) = nullptr;
    // Null where it holds none. A format with only the second gives the shapes of its times.
    ShapeList (*readShapes)(const ShapesJob& job) = nullptr;
    Measurements (*readTimes)(const ImportJob& job) = nullptr;
    bool isOwn = false; // Rafter wrote it, so nothing is left for words to supply
};

// By content, never by extension, and quickly however large the file. Throws InputError, saying
// what is read, if it is in none of the formats.
const FileFormat& recognize(const Source& source);

// A sentence that names the command for such a file.
std::string usageOf(FileRole role);

} // namespace rafter
