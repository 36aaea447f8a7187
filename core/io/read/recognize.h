#pragma once

#include "core/io/read/source.h"

namespace rafter {

enum class FileFormat {
    Session,
    Npy,
    DeviceFile,
    ModelConfig, // Hugging Face's config.json, or the folder that holds it
    Onnx,
    MiopenLines,
    WordLines,
    ShapeTable, // CSV, TSV or JSON records
    TimingTable,
    SavedResults, // the JSON or CSV that rafter printed
    WorkerLines,
    TorchTrace,
    NsightCsv,
};

// Where it goes: readShapes, readMeasurements, Session::open, the observers or Catalogue::addFile.
enum class FileRole { Shapes, Measurements, Session, Tensor, Device };

struct Recognized {
    FileFormat format = FileFormat::ShapeTable;
    FileRole role = FileRole::Shapes;
    std::string description; // "a PyTorch profiler trace"
};

// By content, never by extension, and quickly however large the file. Throws InputError, saying
// what is read, if it is none of these.
Recognized recognize(const Source& source);

// A sentence that names the command for such a file.
std::string usageOf(FileRole role);

} // namespace rafter
