#pragma once

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/measurements.h"
#include "core/io/read/shapes.h"
#include "tests/support/support.h"

#include <fmt/format.h>

namespace rafter::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

inline Source fixture(const std::string& name) {
    return Source::file(dataPath("import/" + name));
}

inline ShapeList shapesOf(const Source& source, std::string_view words = "") {
    return readShapes(source, splitWords(words).words);
}

inline Lines wordsOf(const ShapeList& shapes) {
    Lines lines;
    for (const Workload& workload : shapes.workloads)
        lines.push_back(toWords(workload));
    return lines;
}

inline Lines pastedWords(const std::string& text, std::string_view words = "") {
    return wordsOf(shapesOf(Source::pasted(text), words));
}

inline std::string pasteError(const std::string& text, std::string_view words = "") {
    return inputErrorOf([&] { pastedWords(text, words); });
}

// The canonical words of each line, so that a test need not know their order.
inline Lines canonical(Lines lines) {
    for (std::string& line : lines)
        line = toWords(parseWorkload(line));
    return lines;
}

inline Measurements imported(const Source& source, const ImportOptions& options = {}) {
    return readMeasurements(source, Catalogue::builtIn(), options);
}

inline std::string importError(const Source& source, const ImportOptions& options = {}) {
    return inputErrorOf([&] { imported(source, options); });
}

// Each result as "gemm m=1 n=8 k=8 recipe=bf16: 2.5 us", without the types that bf16 implies.
inline Lines timedCasesOf(const Measurements& read) {
    Lines cases;
    for (const auto& result : read.runs.at(0).results) {
        std::string words = caseKey(result->workload);
        replaceAll(words, " in=bf16", "");
        replaceAll(words, " out=bf16", "");
        cases.push_back(
            fmt::format("{}: {:.4g} us", words, result->timing.value().medianSeconds * 1e6));
    }
    return cases;
}

inline ImportOptions optionsWith(std::string_view words) {
    return {.words = splitWords(words).words};
}

inline double microsecondsOf(const Run& run, std::size_t index) {
    return run.results.at(index)->timing.value().medianSeconds * 1e6;
}

} // namespace rafter::test
