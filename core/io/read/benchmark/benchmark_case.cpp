#include "core/io/read/benchmark/benchmark_case.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {

void BenchmarkCase::set(const std::string& key, const std::string& value) {
    if (value.empty())
        return;
    removeWord(line.words, key);
    line.words.push_back({key, value});
}

bool fitsHeading(std::string_view heading, std::string_view pattern) {
    return std::ranges::any_of(splitText(pattern, '|'), [&](std::string_view each) {
        if (!each.starts_with('*') && !each.starts_with('('))
            return !each.empty() && squashed(heading) == each;
        std::string plain = lowerCase(heading);
        replaceAll(plain, " ", each.starts_with('*') ? "_" : "");
        return each.starts_with('*')
                   ? plain.size() >= each.size() && plain.ends_with(each.substr(1))
                   : plain == each;
    });
}

std::size_t findHeading(const Cells& header, std::string_view pattern) {
    return std::ranges::find_if(
               header, [&](const std::string& heading) { return fitsHeading(heading, pattern); }) -
           header.begin();
}

std::string_view BenchmarkRecord::cell(std::string_view heading) const {
    const std::size_t index = findHeading(m_header, heading);
    return index < std::min(m_header.size(), m_cells.size()) ? std::string_view(m_cells[index])
                                                             : "";
}

std::optional<double> BenchmarkRecord::number(std::string_view heading) const {
    return m_numbers.read(cell(heading), true);
}

bool BenchmarkRecord::has(std::string_view heading) const {
    return findHeading(m_header, heading) < m_header.size();
}

bool BenchmarkRecord::isOn(std::string_view heading) const {
    const std::string text = lowerCase(cell(heading));
    return text == "true" || text.find_first_of("123456789") != text.npos;
}

void setRecipeOfTypes(BenchmarkCase& read, std::string_view input, std::string_view weights,
                      const std::string& fp8Recipe) {
    using enum DataType;
    const auto typeOf = [](std::string_view text) {
        const std::optional<DataType> type = dataTypeNamed(text);
        return type == E5m2 ? E4m3 : type.value_or(E8m0); // both fp8 types cost the same
    };
    const DataType left = typeOf(input);
    const DataType right = typeOf(weights);
    if (left == right &&
        (left == Fp64 || left == Fp32 || left == Fp16 || left == Bf16 || left == Int8))
        return read.set("recipe", squashed(input) == "tf32" ? "tf32" : nameOf(left));
    if (left == E4m3 && right == E4m3) {
        read.isRecipeOpen = fp8Recipe.empty();
        return read.set("recipe", fp8Recipe.empty() ? "fp8-rowwise" : fp8Recipe);
    }
    if (left == E2m1 && right == E2m1)
        return read.set("recipe", "mxfp4");
    if (bitsOf(left) != 16 || (right != Int8 && right != Int4 && right != E4m3 && right != E2m1))
        throw InputError(
            fmt::format("no recipe multiplies {} by {}.", elided(input, 30), elided(weights, 30)));
    read.set("recipe", right == Int8   ? "w8a16"
                       : right == Int4 ? "w4a16"
                       : right == E4m3 ? "w8a16-fp8"
                                       : "w4a16-mxfp4");
    if (hasWord(*read.line.op, "in"))
        read.set("in", nameOf(left));
}

void setOutputType(BenchmarkCase& read, std::string_view type) {
    const std::optional<DataType> out = dataTypeNamed(type);
    if (out && (bitsOf(*out) < 8 || out == DataType::E8m0))
        throw InputError(fmt::format("no workload has an output of {}.", elided(type, 30)));
    if (out)
        read.set("out", nameOf(*out));
}

void setRecipeOfName(BenchmarkCase& read, std::string_view name) {
    struct Mark {
        const char* parts;
        const char* recipe; // empty for a mix of types that no recipe has
        bool isGuess = false;
    };
    // The first mark with a part in the name applies.
    static const std::vector<Mark> marks = {
        {"f8i4 fp8int4 fp8i4 fp8mxfp4 mx8mx4 mx8mx6 mx6mx6 a8w4 fp6", ""},
        {"bf16i4 bf16int4 f16int4 w4a16 int4wo", "w4a16"},
        {"bf16fp8", "w8a16-fp8"},
        {"nvfp4 nvf4", "nvfp4"},
        {"mxfp4 f4f4 a4w4 f4gemm", "mxfp4"},
        {"mxfp8 mx8mx8", "mxfp8"},
        {"int4 fp4", ""},
        {"int8 i8i8", "int8"},
        {"blockscale blockwise groupwise", "fp8-block"},
        {"a8w8", ""}, // AITER's name for both int8 and fp8
        {"rowwise", "fp8-rowwise"},
        {"tensorwise", "fp8-tensorwise"},
        {"deepgemm", "fp8-block"},
        {"scaledmm", "fp8-tensorwise", true},
        {"fp8 f8f8", "fp8-rowwise", true}};
    const std::string plain = squashed(name);
    const auto isInName = [&](std::string_view part) { return containsText(plain, part); };
    for (const Mark& mark : marks) {
        if (std::ranges::any_of(splitText(mark.parts, ' '), isInName)) {
            read.isRecipeOpen = mark.isGuess || *mark.recipe == '\0';
            return read.set("recipe", mark.recipe);
        }
    }
    read.isRecipeOpen = hintsAtQuantization(name);
    for (const char* recipe : {"bf16", "fp16", "tf32", "fp32"}) {
        if (!read.isRecipeOpen && isInName(recipe))
            return read.set("recipe", recipe);
    }
}

} // namespace rafter
