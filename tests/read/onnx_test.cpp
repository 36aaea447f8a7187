#include "core/network/source_layers.h"
#include "tests/read/model_reading.h"

namespace rafter::test {
namespace {

TEST(Onnx, CountsNoWeightsForAProductOfActivations) {
    const ShapeList shapes = shapesOf(fixture("onnx/attention.onnx"), "batch=1,3 recipe=bf16,int8");
    ASSERT_EQ(shapes.layers.size(), 8);
    EXPECT_EQ(shapes.layers[5]->weightCount, 64 * 32);
    EXPECT_EQ(shapes.layers[6]->weightCount, 0);
    EXPECT_EQ(shapes.layers[6]->setting, "batch=3");
}

TEST(Onnx, FollowsShapesPastNewOperatorsAndListsTheLost) {
    const ShapeList shapes = shapesOf(fixture("onnx/cnn.onnx"), "batch=4");
    EXPECT_EQ(
        wordsOf(shapes),
        canonical(
            {"conv batch=4 cin=3 cout=8 size=32x32 kernel=3 stride=2 pad=0:1 bias=1 name=stem",
             "conv batch=4 cin=8 cout=6 size=8x8 kernel=2 stride=2 groups=2 transposed=1 name=up",
             "gemm m=4 n=10 k=6 bias=1 name=head"}));
    EXPECT_THAT(
        shapes.notes,
        Contains(HasSubstr("(lost): the shape could not be inferred past an operator Secret")));
    EXPECT_THAT(shapesOf(fixture("onnx/cnn.onnx")).notes, Contains(HasSubstr("batch=1")));
}

TEST(Onnx, FollowsComputedShapes) {
    EXPECT_EQ(wordsOf(shapesOf(fixture("onnx/attention.onnx"), "batch=3")),
              canonical({"gemm m=30 n=64 k=32 recipe=fp16 name=query",
                         "gemm batch=12 m=10 n=10 k=16 recipe=fp16 name=scores"}));
}

TEST(Onnx, ReadsQuantizedFormsAndScalesAFixedBatch) {
    EXPECT_EQ(wordsOf(shapesOf(fixture("onnx/quantized.onnx"), "batch=2")),
              canonical({"conv batch=2 cin=4 cout=8 size=4x4 kernel=3 recipe=int8 quantize=none "
                         "out=int8 name=conv",
                         "gemm m=2 n=5 k=32 recipe=int8 quantize=none out=int32 name=integer",
                         "gemm m=2 n=5 k=32 recipe=int8 quantize=static name=qdq"}));
    EXPECT_THAT(pasteError(readFile(fixture("onnx/cnn.onnx").path).substr(0, 200)),
                HasSubstr("cut off"));
}

TEST(Onnx, ReadsPackedWeightsWithTheirBlocksAndActivations) {
    EXPECT_EQ(wordsOf(shapesOf(fixture("onnx/packed.onnx"), "")),
              canonical({"gemm m=3 n=8 k=256 recipe=w4a16 scale_group=32 name=level0",
                         "gemm m=3 n=8 k=256 recipe=w4a8 scale_group=64 name=level4",
                         "gemm m=3 n=8 k=256 recipe=w4a16 name=wide",
                         "gemm m=3 n=8 k=256 recipe=w8a16 name=bytes"}));
}

TEST(Onnx, KeepsAnEncodersLengthApartFromTheDecoders) {
    const Source model = fixture("onnx/two-sequences.onnx");
    const ShapeList open = shapesOf(model, "tokens=1");
    EXPECT_EQ(wordsOf(open), canonical({"gemm m=1 n=16 k=16 name=q_proj"}));
    EXPECT_THAT(open.notes, Contains(HasSubstr("encoder_sequence_length=N")));
    EXPECT_THAT(open.notes, Contains(HasSubstr("(cross_k_proj)")));
    for (const char* words :
         {"tokens=1 encoder_sequence_length=1500", "tokens=1 encoder_tokens=1500",
          "decoder_sequence_length=1 encoder_sequence_length=1500"})
        EXPECT_EQ(wordsOf(shapesOf(model, words)),
                  canonical({"gemm m=1 n=16 k=16 name=q_proj",
                             "gemm m=1500 n=16 k=16 name=cross_k_proj"}));
    EXPECT_EQ(recordsOf("predict", "onnx/two-sequences.onnx",
                        {"tokens=1", "encoder_sequence_length=1500", "--device=b200"})[1]["flops"],
              768'000);
}

TEST(Onnx, SetsEachSymbolByNameOrByRole) {
    const auto rowsAt = [](const std::string& words) {
        std::vector<std::int64_t> rows;
        for (const Workload& workload : shapesOf(fixture("onnx/symbols.onnx"), words).workloads)
            rows.push_back(workload.gemm().m);
        return rows;
    };
    EXPECT_THAT(rowsAt("image_batch_size=2 text_batch_size=3 tokens=5 context=7 frames_2=11"),
                ElementsAre(2, 3 * 5, 7, 7 + 5, 11));
    EXPECT_THAT(rowsAt("batch=2 text_batch_size=3 sequencelength=5"), ElementsAre(2, 3 * 5));
    EXPECT_THAT(rowsAt("text_batch_size=3 tokens=5"), ElementsAre(1, 3 * 5));
    const ShapeList swept = shapesOf(fixture("onnx/symbols.onnx"), "batch=4 sequence_length=5,6");
    EXPECT_EQ(swept.layers.back()->setting, "tokens=6");
    EXPECT_THAT(swept.notes, Contains(HasSubstr("dimensions image_batch_size, text_batch_size")));
    EXPECT_THAT(inputErrorOf([&] { rowsAt("text_batch_sze=3"); }),
                HasSubstr("Did you mean 'text_batch_size'? Its symbolic dimensions are"));
    EXPECT_THAT(inputErrorOf([&] { rowsAt("frames_2=0"); }), HasSubstr("frames_2 must be"));
}

TEST(Onnx, FollowsTheBranchThatABooleanInputChooses) {
    const Source model = fixture("onnx/merged.onnx");
    EXPECT_EQ(wordsOf(shapesOf(model)),
              canonical({"gemm m=9 n=32 k=16 name=first", "gemm m=9 n=8 k=32 name=head"}));
    EXPECT_THAT(shapesOf(model).notes, Contains(HasSubstr("use_cache_branch=1")));
    EXPECT_EQ(wordsOf(shapesOf(model, "use_cache_branch=1")),
              canonical({"gemm m=1 n=32 k=16 name=later", "gemm m=1 n=8 k=32 name=head"}));
    EXPECT_THAT(inputErrorOf([&] { shapesOf(model, "use_cache_branch=2"); }),
                HasSubstr("must be 0 or 1"));
}

TEST(Onnx, RecognizesQuantizedOperandsThroughCastsAndInFp4) {
    EXPECT_EQ(wordsOf(shapesOf(fixture("onnx/fp4-blocks.onnx"))),
              canonical({"gemm m=32 n=64 k=64 recipe=nvfp4 quantize=static name=proj"}));
    EXPECT_EQ(wordsOf(shapesOf(fixture("onnx/int8-then-cast.onnx"))),
              canonical({"gemm m=32 n=64 k=64 recipe=w8a16 name=proj"}));
    const std::string gemm = "gemm m=64 n=64 k=64 recipe=";
    const ShapeList narrow = shapesOf(fixture("onnx/narrow.onnx"));
    EXPECT_EQ(
        wordsOf(narrow),
        canonical({gemm + "nvfp4 name=tensorrt", gemm + "mxfp4 quantize=static name=fp4_by_32",
                   gemm + "w4a16-nvfp4 name=fp4_weights", gemm + "w4a16-mxfp4 name=fp4_one_scale",
                   gemm + "w8a16 name=by_hand", gemm + "w4a16 scale_group=32 name=int4_by_32",
                   gemm + "w8a16-fp8 name=fp8_weights",
                   gemm + "int8 quantize=static name=both_cast"}));
    EXPECT_THAT(narrow.notes, ElementsAre(HasSubstr("no scale for each 16 or 32")));
}

TEST(Onnx, CountsEachStoredWeightOnce) {
    for (const auto& [file, bytes] : {std::pair("onnx/shared-weight.onnx", 32 * 32 * 2),
                                      {"onnx/weight-on-left.onnx", 16 * 32 * 2}}) {
        const nlohmann::json totals = recordsOf("advise", file, {"--part=totals", "--device=b200"});
        EXPECT_EQ(totals.at(0)["recipe"], "bf16");
        EXPECT_EQ(totals.at(0)["weight_bytes"], bytes) << file;
    }
    const ShapeList tied = shapesOf(fixture("onnx/tied.onnx"));
    EXPECT_EQ(weightCountOf(tied), 16 * 48 + 16 * 8 + 6 * 10);
    EXPECT_THAT(wordsOf(tied), hasLayer("gemm m=24 n=6 k=10 recipe=w8a16 name=mixer"));
    // Both users of the tensor can be quantized, and only to one recipe.
    const std::vector<SourceLayer> layers = sourceLayersOf(tied).layers;
    EXPECT_TRUE(layers.at(0).hasWeights() && layers.at(1).hasWeights());
    EXPECT_EQ(layers[0].recipeGroup, layers[1].recipeGroup);
    EXPECT_NE(layers[0].recipeGroup, layers.at(2).recipeGroup);
}

} // namespace
} // namespace rafter::test
