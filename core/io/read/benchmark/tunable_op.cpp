#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/benchmark/benchmark_outputs.h"
#include "core/io/read/input_limits.h"
#include "core/io/read/table/text_table.h"

#include <algorithm>

// PyTorch's TunableOp writes no header. A line has the operator, its sizes, the chosen kernel and
// its time in milliseconds: GemmTunableOp_Half_TN,tn_8192_16_4096_ld_…,Gemm_Hipblaslt_1,0.025
namespace rafter {
namespace {

// "Float8_e4m3fn_Float8_e4m3fn_BFloat16" lists three types.
Names typesOfOperator(std::string_view name) {
    const std::vector<std::string_view> parts = splitText(name, '_');
    Names types;
    for (std::size_t index = 1; index + 1 < parts.size(); ++index) {
        if (!types.empty() && (parts[index].starts_with('e') || parts[index] == "x2"))
            types.back() += parts[index];
        else
            types.emplace_back(parts[index]);
    }
    return types;
}

void readTunedCase(const Cells& cells, BenchmarkCase& read) {
    const std::string& name = cells[0];
    const Names types = typesOfOperator(name);
    const std::vector<std::string_view> sizes = splitText(cells[1], '_');
    const bool isScaled = name.starts_with("Scaled");
    if (sizes.size() < 4 || types.size() != (isScaled ? 3 : 1))
        throw InputError("the line does not name its types and sizes as TunableOp does.");
    const auto after = [&](std::string_view key) {
        const auto found = std::ranges::find(sizes, key);
        return sizes.end() - found > 1 ? std::string(found[1]) : "";
    };
    // BLAS is column-major, so its m is the output features and its n the rows.
    read.set("n", std::string(sizes[1]));
    read.set("m", std::string(sizes[2]));
    read.set("k", std::string(sizes[3]));
    read.set("batch", after("B"));
    if (name.starts_with("GemmAndBias") || (isScaled && !isOneOf(after("bias"), {"", "None"})))
        read.set("bias", "1");
    if (containsText(name, "Float4"))
        throw InputError("the line does not say whether its k counts 4-bit values or bytes.");
    setRecipeOfTypes(read, types[isScaled ? 1 : 0], types[0],
                     after("rw").empty()  ? ""
                     : after("rw") == "1" ? "fp8-rowwise"
                                          : "fp8-tensorwise");
    if (isScaled)
        setOutputType(read, types[2]);
    else if (containsText(lowerCase(cells[1]), "tf32"))
        read.set("recipe", "tf32");
}

} // namespace

bool isTunableOpOutput(std::string_view text) {
    return containsAny(text, {"GemmTunableOp_", "GemmAndBiasTunableOp_", "BatchedTunableOp_"}) &&
           findTableHeader(text) == std::nullopt;
}

BenchmarkOutput readTunableOpOutput(std::string_view text, const std::string& sourceName) {
    BenchmarkOutput output{.toolName = "PyTorch's TunableOp"};
    const auto isCase = [](const Cells& cells) {
        return cells.size() > 1 && containsText(cells[0], "TunableOp_") &&
               !cells[0].starts_with('#');
    };
    const std::optional<CsvStart> start = findCsvHeader(
        text, 1, [](std::string_view line) { return containsText(line, "TunableOp_"); },
        [&](const Cells& cells) { return isCase(cells) ? static_cast<int>(cells.size()) : 0; });
    if (!start)
        return output;
    const auto add = [&](std::size_t line, const Cells& cells) {
        if (!isCase(cells))
            return;
        limit::require(output.cases.size() + 1, limit::tableRows, "rows", sourceName);
        BenchmarkCase& read =
            output.cases.emplace_back(BenchmarkCase{.lineNumber = line,
                                                    .provider = "TunableOp",
                                                    .kernel = cells.size() > 2 ? cells[2] : ""});
        try {
            readTunedCase(cells, read);
        } catch (const InputError& error) {
            read.problem = error.what();
        }
        // The tool writes no thousands separator, so a comma is a spreadsheet's decimal mark.
        std::string time = cells.size() > 3 ? cells[3] : "";
        read.timeCell = time;
        std::ranges::replace(time, ',', '.');
        if (const std::optional<double> milliseconds = parseNumber(time); milliseconds > 0)
            read.seconds = *milliseconds * 1e-3;
    };
    add(start->line, start->header);
    forEachCsvRecord(text, *start, sourceName, add);
    return output;
}

} // namespace rafter
