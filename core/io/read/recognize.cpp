#include "core/io/read/recognize.h"

#include "core/base/text.h"
#include "core/io/read/nsight/nsight_launches.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/table/json_records.h"
#include "core/io/read/table/text_table.h"
#include "core/io/read/text/text_input.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

Recognized recognizedAs(FileFormat format) {
    using enum FileRole;
    static const std::vector<std::pair<FileRole, const char*>> kinds = {
        {Session, "a Rafter session"},
        {Tensor, "a NumPy tensor"},
        {Device, "a description of a device"},
        {Shapes, "a Hugging Face model"},
        {Shapes, "an ONNX model"},
        {Shapes, "a list of MIOpenDriver commands"},
        {Shapes, "a list of workload words"},
        {Shapes, "a table of shapes"},
        {Measurements, "a table of timings"},
        {Measurements, "Rafter's saved results"},
        {Measurements, "a Rafter worker's output"},
        {Measurements, "a PyTorch profiler trace"},
        {Measurements, "an Nsight Compute export"},
    };
    const auto& [role, description] = kinds.at(static_cast<std::size_t>(format));
    return {format, role, description};
}

// Protobuf has no signature, but writers start with the IR version and then a known field.
bool startsAsOnnx(std::string_view bytes) {
    return bytes.size() > 3 && bytes[0] == '\x08' && bytes[1] > 0 && bytes[1] < 64 &&
           containsText("\x12\x1a\x22\x28\x32\x3a\x42", bytes.substr(2, 1));
}

std::optional<FileFormat> binaryFormatOf(std::string_view bytes, const std::string& name) {
    if (bytes.starts_with("SQLite format 3"))
        return FileFormat::Session;
    if (bytes.starts_with("\x93NUMPY"))
        return FileFormat::Npy;
    if (startsAsOnnx(bytes))
        return FileFormat::Onnx;
    const char* advice = nullptr;
    if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
        advice = "is a workbook, a PyTorch checkpoint or another archive. Save a sheet as CSV, "
                 "export a model to ONNX, or unpack it.";
    else if (bytes.starts_with(std::string_view("NVR\0", 4)))
        advice = "is Nsight Compute's own report. Convert it: ncu --import FILE --csv --page raw";
    else if (bytes.size() > 9 && bytes.substr(4, 6) == std::string_view("\0\0\0\0{\"", 6))
        advice = "holds weights alone. Give the model's folder, with its config.json.";
    else if (bytes.starts_with("version https://git-lfs"))
        advice = "is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`.";
    if (advice)
        throw InputError(name + " " + advice);
    return std::nullopt;
}

// Searches the text, since the start of a large file is no whole document.
bool hasJsonKey(std::string_view text, std::initializer_list<std::string_view> keys) {
    return std::ranges::any_of(keys, [&](std::string_view key) {
        const std::string quoted = fmt::format("\"{}\"", key);
        for (auto at = text.find(quoted); at != text.npos; at = text.find(quoted, at + 1)) {
            if (trimmed(text.substr(at + quoted.size(), 20)).starts_with(':'))
                return true;
        }
        return false;
    });
}

FileFormat tableFormatOf(const Cells& header) {
    const auto has = [&](std::string_view name) {
        return std::ranges::any_of(header,
                                   [&](const auto& cell) { return squashed(cell) == name; });
    };
    if (has("workload") && has("status") && has("boundus"))
        return FileFormat::SavedResults;
    return matchColumns(header).times.empty() ? FileFormat::ShapeTable : FileFormat::TimingTable;
}

std::optional<FileFormat> jsonFormatOf(std::string_view head, const Source& source) {
    if (hasJsonKey(head, {"traceEvents", "deviceProperties"}) ||
        (hasJsonKey(head, {"ph"}) && hasJsonKey(head, {"ts"})))
        return FileFormat::TorchTrace;
    if (hasJsonKey(head, {"workload"}) && hasJsonKey(head, {"bound_us"}))
        return FileFormat::SavedResults;
    if (hasJsonKey(head, {"based_on", "roofs", "bandwidth_gb_per_s"}))
        return FileFormat::DeviceFile;
    if (hasJsonKey(head, {"model_type", "architectures", "num_hidden_layers", "n_layer"}))
        return FileFormat::ModelConfig;
    const Cells keys = readJsonRecords(readText(source, limit::jsonBytes), source.name).keys;
    return headerScore(keys) > 0 ? std::optional(tableFormatOf(keys)) : std::nullopt;
}

std::string_view firstContentLine(std::string_view text) {
    while (!text.empty()) {
        const std::string_view line = trimmed(takeLine(text));
        if (!line.empty() && !line.starts_with('#'))
            return line;
    }
    return {};
}

bool startsAsWords(std::string_view line) {
    const std::size_t space = std::min(line.find_first_of(" \t"), line.size());
    const std::string_view second = trimmed(line.substr(space));
    const std::string key = lowerCase(second.substr(0, second.find('=')));
    const bool isWord =
        containsText(second, "=") && std::ranges::count(vocabulary(), key, &WordInfo::key) > 0;
    return isWord && !containsAny(line.substr(0, space), {",", ";", "\""});
}

std::optional<FileFormat> textFormatOf(std::string_view head, const Source& source) {
    if (containsAny(head, {R"("type":"hello")", R"("type":"result")", R"("type": "hello")"}))
        return FileFormat::WorkerLines;
    if (containsText(head, R"("type":"measure")"))
        throw InputError(source.name + " is a job, and not its output. Run it, as in `rafter-cuda "
                                       "< JOB > results.jsonl`, and import what that writes.");
    // A profiled program may well print JSON before ncu prints its table.
    if (startsAsJson(head) && !containsAny(head, {"\n==PROF==", "\n\"ID\","}))
        return jsonFormatOf(head, source);
    if (findNsightHeader(head))
        return FileFormat::NsightCsv;
    if (containsAny(head, {"==PROF==", "==ERROR=="}))
        throw InputError(source.name +
                         " is output of Nsight Compute, but has no CSV table. Run:\n  " +
                         nsightCommand());
    if (containsAny(head, {"MIOpenDriver ", "MIOpenDriver.exe "}) ||
        (firstContentLine(head).starts_with("conv") && containsAny(head, {" -H ", " --in_h "})))
        return FileFormat::MiopenLines;
    const std::string_view first = firstContentLine(head);
    const std::optional<Cells> header = findTableHeader(head);
    // A title such as "GEMM m=4096" may stand above a table, whose last line then has no words.
    const std::string_view last = trimmed(head).substr(trimmed(head).rfind('\n') + 1);
    if (startsAsWords(first) && (!header || last.starts_with('#') || containsText(last, "=")))
        return FileFormat::WordLines;
    if (header)
        return tableFormatOf(*header);
    if (hasDigit(first) && first.find_first_not_of("0123456789,;|x\"\t ()[]") == first.npos)
        throw InputError(source.name + " has numbers but no header, so their order is ambiguous. "
                                       "Add a first line such as m,n,k or m,k,n.");
    return std::nullopt;
}

} // namespace

Source configOf(const Source& source) {
    std::error_code ignored;
    if (!is_directory(source.path, ignored))
        return source;
    if (!exists(source.path / "config.json", ignored))
        throw InputError(source.name + " is a folder without a config.json, so it is no model.");
    return Source::file(source.path / "config.json");
}

Recognized recognize(const Source& source) {
    if (configOf(source).path != source.path)
        return recognizedAs(FileFormat::ModelConfig);
    std::string bytes = readFirstBytes(source);
    if (const std::optional<FileFormat> format = binaryFormatOf(bytes, source.name))
        return recognizedAs(*format);
    const std::string head = decodeText(std::move(bytes));
    if (trimmed(head).empty())
        throw InputError(source.name + " is empty.");
    if (const std::optional<FileFormat> format = textFormatOf(head, source))
        return recognizedAs(*format);
    throw InputError(
        source.name +
        " is in no format that Rafter reads. It reads tables whose header names the "
        "sizes (such as m,n,k), lines of words, Hugging Face configs, ONNX, MIOpenDriver "
        "commands, PyTorch traces, Nsight Compute CSV and its own results.");
}

std::string usageOf(FileRole role) {
    static const std::vector<std::string> sentences = {
        "Give it to `rafter predict --from` or `rafter measure --from`.",
        "Give it to `rafter import`.", "Open it in the window, or with `rafter show`.",
        "Give it to `rafter observe`.", "Give it to --device-file."};
    return sentences.at(static_cast<std::size_t>(role));
}

} // namespace rafter
