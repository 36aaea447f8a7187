#include "core/io/read/formats.h"

#include "core/base/error.h"
#include "core/base/text_search.h"
#include "core/io/read/benchmark/benchmark_outputs.h"
#include "core/io/read/file_start.h"
#include "core/io/read/nsight/nsight_launches.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/text/text_input.h"

#include <algorithm>

namespace rafter {
namespace {

// Protobuf has no signature, but writers start with the IR version and then a known field.
bool startsAsOnnx(std::string_view bytes) {
    return bytes.size() > 3 && bytes[0] == '\x08' && bytes[1] > 0 && bytes[1] < 64 &&
           containsText("\x12\x1a\x22\x28\x32\x3a\x42", bytes.substr(2, 1));
}

// A safetensors file, whose header follows its length in eight bytes.
bool startsAsCapture(std::string_view bytes) {
    return bytes.size() > 9 && bytes.substr(4, 5) == std::string_view("\0\0\0\0{", 5) &&
           containsText(bytes, "\"rafter_capture\"");
}

bool isMiopenLines(const FileStart& start) {
    return !start.isJson() && (containsAny(start.text(), {"MIOpenDriver ", "MIOpenDriver.exe "}) ||
                               (start.firstLine().starts_with("conv") &&
                                containsAny(start.text(), {" -H ", " --in_h "})));
}

// The first that matches wins, so particular formats come before general ones.
const std::vector<FileFormat>& allFormats() {
    using enum FileRole;
    using S = const FileStart&;
    // clang-format off
    static const std::vector<FileFormat> formats = {
        {"session", "a Rafter session", Session, [](std::string_view bytes) { return bytes.starts_with("SQLite format 3"); }},
        {"npy", "a NumPy tensor", Tensor, [](std::string_view bytes) { return bytes.starts_with("\x93NUMPY"); }},
        {"capture", "a capture of a PyTorch model", Shapes, startsAsCapture, {}, readCapture},
        {"onnx", "an ONNX model", Shapes, startsAsOnnx, {}, readOnnx},
        {"worker", "a Rafter worker's output", Measurements, {},
         [](S s) { return s.isWorkerOutput(); }, {}, readWorkerLines, true},
        {"trace", "a PyTorch profiler trace", Measurements, {},
         [](S s) { return s.hasJsonKey({"traceEvents", "deviceProperties"}) || (s.hasJsonKey({"ph"}) && s.hasJsonKey({"ts"})); },
         readTraceShapes, readTorchTrace},
        {"results", "Rafter's saved results", Measurements, {},
         [](S s) { return s.hasJsonKey({"workload"}) && s.hasJsonKey({"bound_us"}); }, readShapeTable, readSavedResults, true},
        {"device", "a description of a device", Device, {},
         [](S s) { return s.hasJsonKey({"based_on", "roofs", "bandwidth_gb_per_s"}); }},
        {"config", "a Hugging Face model", Shapes, {},
         [](S s) { return s.hasJsonKey({"model_type", "architectures", "num_hidden_layers", "n_layer"}); }, readModelConfig},
        {"nsight", "an Nsight Compute export", Measurements, {},
         [](S s) { return !s.isJson() && findNsightHeader(s.text()); }, {}, readNsightCsv},
        {"miopen", "a list of MIOpenDriver commands", Shapes, {}, isMiopenLines, readMiopenShapes},
        {"words", "a list of workload words", Shapes, {}, [](S s) { return s.isWordLines(); }, readWordShapes},
        {"results", "Rafter's saved results", Measurements, {},
         [](S s) { return s.hasColumn("workload") && s.hasColumn("status") && s.hasColumn("boundus"); },
         readShapeTable, readSavedResults, true},
        {"benchmark", "a benchmark's output", Measurements, {},
         [](S s) { return !s.isJson() && (hasBenchmarkTable(s.text()) || isTunableOpOutput(s.text())); }, readBenchmarkShapes, readBenchmarkTimes},
        {"timings", "a table of timings", Measurements, {},
         [](S s) { return !matchColumns(s.header()).times.empty(); }, readShapeTable, readTimingTable},
        {"shapes", "a table of shapes", Shapes, {}, [](S s) { return !s.header().empty(); }, readShapeTable},
    };
    // clang-format on
    return formats;
}

} // namespace

Source configOf(const Source& source) {
    std::error_code ignored;
    if (!is_directory(source.path, ignored))
        return source;
    if (!exists(source.path / "config.json", ignored))
        throw InputError(source.name + " is a folder without a config.json, so it is no model.");
    return Source::file(source.path / "config.json", source.encoding);
}

const FileFormat& recognize(const Source& source) {
    if (configOf(source).path != source.path)
        return *std::ranges::find(allFormats(), "config", &FileFormat::id);
    const std::string bytes = readFirstBytes(source);
    for (const FileFormat& format : allFormats()) {
        if (format.hasSignature && format.hasSignature(bytes))
            return format;
    }
    const FileStart start(source, bytes);
    for (const FileFormat& format : allFormats()) {
        if (format.matches && format.matches(start))
            return format;
    }
    if (const std::string_view first = start.firstLine();
        !start.isJson() && hasDigit(first) &&
        first.find_first_not_of("0123456789,;|x\"\t ()[]") == first.npos)
        throw InputError(source.name + " has numbers but no header, so their order is ambiguous. "
                                       "Add a first line such as m,n,k or m,k,n.");
    if (containsText(start.text().substr(0, 2), {"\0", 1}))
        throw InputError(source.name + " is binary, or UTF-16 without a byte-order mark. For the "
                                       "latter, add --encoding utf-16le or utf-16be.");
    throw InputError(source.name +
                     " is in no format that Rafter reads. It reads tables whose header names the "
                     "sizes (such as m,n,k), lines of words, Hugging Face configs, ONNX, captures, "
                     "MIOpenDriver commands, PyTorch traces, Nsight Compute CSV, the output of "
                     "common benchmarks, and its own results.");
}

std::string usageOf(FileRole role) {
    static const std::vector<std::string> sentences = {
        "Give it to `rafter predict --from` or `rafter measure --from`.",
        "Give it to `rafter import`.", "Open it in the window, or with `rafter show`.",
        "Give it to `rafter observe`.", "Give it to --device-file."};
    return sentences.at(static_cast<std::size_t>(role));
}

} // namespace rafter
