#pragma once

#include "core/io/read/measurement_readers.h"
#include "core/io/read/shapes.h"

namespace rafter {

class FileStart;

// What a file is used for, which decides the command or dialog that takes it.
enum class FileRole { Shapes, Measurements, Session, Tensor, Device };

// One row of the table in formats.cpp.
struct FileFormat {
    std::string_view id;
    std::string description; // "a PyTorch profiler trace"
    FileRole role = FileRole::Shapes;
    // A binary format sets hasSignature, and a text format sets matches.
    bool (*hasSignature)(std::string_view firstBytes) = nullptr;
    bool (*matches)(const FileStart& start) = nullptr;
    // Either may be null. Without readShapes, the shapes are taken from what readTimes returns.
    ShapeList (*readShapes)(const ShapesJob& job) = nullptr;
    Measurements (*readTimes)(const ImportJob& job) = nullptr;
    bool isOwn = false; // Rafter wrote the file, so the user's words cannot add to it
};

// Tells the format from the start of the content, and never from the extension. If none fits, it
// throws an InputError that lists the formats.
const FileFormat& recognize(const Source& source);

// A sentence that names the command for such a file.
std::string usageOf(FileRole role);

} // namespace rafter
