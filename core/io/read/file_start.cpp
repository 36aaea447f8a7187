#include "core/io/read/file_start.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/nsight/nsight_launches.h"
#include "core/io/read/table/json_records.h"
#include "core/io/read/text/text_input.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

const char* adviceOnBinary(std::string_view bytes) {
    if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
        return "is a workbook, a PyTorch checkpoint or another archive. Save a sheet as CSV, "
               "export a model to ONNX, or unpack it.";
    if (bytes.starts_with(std::string_view("NVR\0", 4)))
        return "is Nsight Compute's own report. Convert it: ncu --import FILE --csv --page raw";
    if (bytes.size() > 9 && bytes.substr(4, 6) == std::string_view("\0\0\0\0{\"", 6))
        return "holds weights alone. Give the model's folder, with its config.json.";
    if (bytes.starts_with("version https://git-lfs"))
        return "is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`.";
    return nullptr;
}

bool startsAsWords(std::string_view line) {
    const std::size_t space = std::min(line.find_first_of(" \t"), line.size());
    const std::string_view second = trimmed(line.substr(space));
    const std::string key = lowerCase(second.substr(0, second.find('=')));
    const bool isWord =
        containsText(second, "=") && std::ranges::count(vocabulary(), key, &WordInfo::key) > 0;
    return isWord && !containsAny(line.substr(0, space), {",", ";", "\""});
}

} // namespace

FileStart::FileStart(const Source& source, std::string_view bytes)
    : m_source(source), m_text(decodeText(bytes, source.encoding)),
      // A profiled program may well print JSON before ncu prints its table.
      m_isJson(startsAsJson(m_text) && !containsAny(m_text, {"\n==PROF==", "\n\"ID\","})) {
    if (const char* advice = adviceOnBinary(bytes))
        throw InputError(source.name + " " + advice);
    if (trimmed(m_text).empty())
        throw InputError(source.name + " is empty.");
    if (isWorkerOutput())
        return;
    if (containsText(m_text, R"("type":"measure")"))
        throw InputError(source.name + " is a job, and not its output. Run it, as in `rafter-cuda "
                                       "< JOB > results.jsonl`, and import what that writes.");
    if (!m_isJson && containsAny(m_text, {"==PROF==", "==ERROR=="}) && !findNsightHeader(m_text))
        throw InputError(source.name +
                         " is output of Nsight Compute, but has no CSV table. Run:\n  " +
                         nsightCommand());
}

std::string_view FileStart::firstLine() const {
    for (std::string_view rest = m_text; !rest.empty();) {
        const std::string_view line = trimmed(takeLine(rest));
        if (!line.empty() && !line.starts_with('#'))
            return line;
    }
    return {};
}

// Searches the text, since the start of a large file is no whole document.
bool FileStart::hasJsonKey(std::initializer_list<std::string_view> anyOf) const {
    return m_isJson && std::ranges::any_of(anyOf, [&](std::string_view key) {
               const std::string quoted = fmt::format("\"{}\"", key);
               for (auto at = m_text.find(quoted); at != m_text.npos;
                    at = m_text.find(quoted, at + 1)) {
                   if (trimmed(text().substr(at + quoted.size(), 20)).starts_with(':'))
                       return true;
               }
               return false;
           });
}

const Cells& FileStart::header() const {
    if (!m_header && m_isJson) {
        const Cells keys =
            readJsonRecords(readText(m_source, limit::jsonBytes), m_source.name).keys;
        m_header = headerScore(keys) > 0 ? keys : Cells();
    } else if (!m_header) {
        m_header = findTableHeader(m_text).value_or(Cells());
    }
    return *m_header;
}

bool FileStart::hasColumn(std::string_view squashedName) const {
    return std::ranges::count(header(), squashedName, squashed) > 0;
}

bool FileStart::isWorkerOutput() const {
    return containsAny(m_text, {R"("type":"hello")", R"("type":"result")", R"("type": "hello")"});
}

// A title such as "GEMM m=4096" may stand above a table, whose last line then has no words.
bool FileStart::isWordLines() const {
    const std::string_view last = trimmed(m_text).substr(trimmed(m_text).rfind('\n') + 1);
    return !m_isJson && startsAsWords(firstLine()) &&
           (header().empty() || last.starts_with('#') || containsText(last, "="));
}

} // namespace rafter
