#include "core/base/files.h"
#include "core/base/text.h"
#include "tests/estimate/rows.h"

#include <fmt/format.h>

#include <map>

namespace rafter::test {
namespace {

using Reference = std::map<std::string, std::string>;

std::vector<Reference> referenceRows(const std::string& name) {
    const std::string text = readFile(dataPath("reference/" + name));
    const auto lines = splitText(trimmed(text), '\n');
    const auto header = splitText(trimmed(lines[0]), ',');
    std::vector<Reference> rows(lines.size() - 1);
    for (std::size_t line = 1; line < lines.size(); ++line) {
        const auto cells = splitText(trimmed(lines[line]), ',');
        for (std::size_t cell = 0; cell < header.size(); ++cell)
            rows[line - 1][std::string(header[cell])] = cells.at(cell);
    }
    return rows;
}

std::string shapeWords(Reference& row) {
    if (!row["op"].starts_with("conv"))
        return fmt::format("gemm m={} n={} k={}", row["M"], row["N"], row["K"]);
    return fmt::format("conv batch={} cin={} cout={} size={}{}x{} kernel={} stride={} pad={}",
                       row["M"], row["K"], row["N"], row["D"].empty() ? "" : row["D"] + "x",
                       row["H"], row["W"], row["kernel_size"], row["stride"], row["padding"]);
}

// Returns how many rows were in recipes that Rafter has.
int expectMatches(const std::string& file, const std::string& extraWords) {
    const std::map<std::string, std::string> recipes = {
        {"tensorwise", "fp8-tensorwise"},
        {"rowwise", "fp8-rowwise"},
        {"mxfp8_cublas", "mxfp8"},
        {"mxfp4", "mxfp4"},
        {"mxfp4_cutlass", "mxfp4"},
        {"nvfp4", "nvfp4"},
        {"nvfp4_static", "nvfp4 quantize=static"},
        {"nvfp4_no_global_scale", "nvfp4 quantize=static"}};
    int compared = 0;
    for (Reference& reference : referenceRows(file)) {
        if (!recipes.contains(reference["recipe"]))
            continue;
        const std::string words = shapeWords(reference) + extraWords;
        const std::string id = reference["gpu"] == "H100" ? "h100-sxm" : "b200";
        const AnalysisOptions options{.model = EstimateModel::Torchao,
                                      .cost = {.fusePrevious = reference["fusion"] == "1"}};
        const Row row =
            predicted(words + " recipe=" + recipes.at(reference["recipe"]), id, options);
        SCOPED_TRACE(toWords(row.workload) + " on " + id + ", fusion " + reference["fusion"]);
        const auto number = [&](const char* key) {
            return parseNumber(reference[key]).value_or(0);
        };
        EXPECT_NEAR(row.estimate.value().seconds / number("lowp_total_s"), 1, 1e-12);
        EXPECT_NEAR(row.speedup.value().value / number("speedup"), 1, 1e-12);
        EXPECT_NEAR(predicted(words, id, options).estimate.value().seconds /
                        (number("bf16_gemm_s") + number("bf16_ovhd_s")),
                    1, 1e-12);
        ++compared;
    }
    return compared;
}

TEST(Torchao, ReproducesInference) {
    EXPECT_EQ(expectMatches("torchao_inference.csv", ""), 190);
}

TEST(Torchao, ReproducesTraining) {
    EXPECT_EQ(expectMatches("torchao_training.csv", " pass=training"), 25);
}

TEST(Torchao, SaysWhatItDoesNotModel) {
    const AnalysisOptions torchao{.model = EstimateModel::Torchao};
    const std::string words = "gemm m=64 n=64 k=64 recipe=";
    for (const Row& row : {predicted(words + "bf16", "h200-sxm", torchao),
                           predicted(words + "int8", "h100-sxm", torchao),
                           predicted(words + "mxfp8 pass=training", "b200", torchao)}) {
        EXPECT_EQ(row.status, Status::Unsupported);
        EXPECT_THAT(row.message, testing::StartsWith("torchao's model has no"));
        EXPECT_FALSE(row.estimate);
    }
    EXPECT_EQ(predicted(words + "mxfp8", "h100-sxm", torchao).status, Status::Unsupported);
}

TEST(Torchao, ChargesTheUnfoldedInputWhereRafterDoesNot) {
    const std::string words =
        "conv cin=32 cout=32 size=64x64x64 kernel=5 pad=2 recipe=fp8-tensorwise";
    EXPECT_LT(predicted(words, "h100-sxm", {.model = EstimateModel::Torchao}).speedup->value, 0.4);
    EXPECT_GT(predicted(words).speedup->value, gainThreshold);
}

} // namespace
} // namespace rafter::test
