// The families beyond Llama's. tests/bench/importers/models.py records what transformers builds.
#include "core/io/read/hugging_face/served_config.h"
#include "core/serving/serving.h"
#include "core/workload/geometry.h"
#include "core/workload/stages.h"
#include "tests/read/model_reading.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

namespace rafter::test {
namespace {

using testing::Not;

Source configNamed(const std::string& name) {
    return fixture("config/" + name + ".json");
}

// The text of a test config, with the members of `changes` in place of its own.
std::string changedConfig(const std::string& name, const std::string& changes) {
    nlohmann::json config = parseJson(readFile(configNamed(name).path));
    config.merge_patch(parseJson(changes));
    return dumpJson(config);
}

double cachedValuesOf(const ShapeList& shapes) {
    double values = 0;
    for (const auto& layer : shapes.layers)
        values += layer->cachedValueCount;
    return values;
}

TEST(ModelFamilies, HaveTheMatricesAndFlopsOfTransformers) {
    using Matrices =
        std::map<std::tuple<std::string, std::int64_t, std::int64_t, bool>, std::int64_t>;
    const nlohmann::json built = parseJson(readFile(dataPath("reference/model_layers.json")));
    ASSERT_GE(built.size(), 20);
    for (const auto& [name, record] : built.items()) {
        SCOPED_TRACE(name);
        Matrices expected;
        for (const nlohmann::json& row : record["matrices"])
            expected[{row[0], row[1], row[2], row[3]}] = row[4];
        Matrices listed;
        for (const Workload& layer : shapesOf(configNamed(name), "tokens=1").workloads) {
            const GemmView view = gemmView(layer);
            listed[{layer.name.substr(0, layer.name.find(' ')), view.n, view.k, layer.bias}] +=
                layer.count * view.batch * (layer.hasExperts() ? layer.gemm().groups : 1);
        }
        EXPECT_EQ(listed, expected);
        double weights = 0;
        for (const auto& [matrix, count] : expected)
            weights += static_cast<double>(std::get<1>(matrix) * std::get<2>(matrix) * count);
        EXPECT_EQ(weightCountOf(shapesOf(configNamed(name))), weights);
        if (!record.contains("flops"))
            continue;
        double flops = 0;
        for (const Workload& layer :
             shapesOf(configNamed(name), record["words"].get<std::string>()).workloads)
            flops += static_cast<double>(layer.count) *
                     totalFlops(expandStages(resolved(layer, recipeNamed("bf16"))));
        EXPECT_EQ(flops, record["flops"].get<double>());
    }
}

TEST(ModelFamilies, GlmHasItsBlocksWeights) {
    EXPECT_EQ(weightCountOf(shapesOf(configNamed("glm-moe-dsa"))) - 32'000 * 1024, 22'503'424);
}

TEST(ModelFamilies, ReadEverySpellingOfTheirLayerTypes) {
    const std::vector<std::array<std::string, 2>> respellings = {
        {"nemotron_h", R"({"hybrid_override_pattern": null, "layers_block_type":
            ["mamba", "mlp", "linear_attention", "attention", "moe", "mamba", "moe"]})"},
        {"minimax", R"({"model_type": "minimax_m1", "attn_type_list": [1, 0, 1]})"},
        {"glm_shared_indexer", R"({"index_topk_freq": null, "index_topk_pattern": "FFFSSSFS"})"},
        {"deepseek_v4", R"({"compress_ratios": null, "layer_types": ["sliding_attention",
            "compressed_sparse_attention", "heavily_compressed_attention",
            "compressed_sparse_attention"]})"},
        {"minimax_m3", R"({"text_config": {"moe_layer_freq": null, "sparse_attention_config": null,
            "mlp_layer_types": ["dense", "sparse", "sparse"], "index_head_dim": 12,
            "index_n_heads": 2, "index_topk_blocks": 4, "index_block_size": 8,
            "layer_types": ["full_attention", "minimax_m3_sparse", "indexed_attention"]}})"}};
    for (const auto& [name, changes] : respellings)
        EXPECT_EQ(pastedWords(changedConfig(name, changes), "context=320"),
                  wordsOf(shapesOf(configNamed(name), "context=320")));
}

// These are the keys that transformers leaves unmasked for the last of 320 tokens.
TEST(ModelFamilies, SparseAttentionSeesWhatItsMaskAllows) {
    const ShapeList deepseek = shapesOf(configNamed("deepseek_v4"), "tokens=1 context=320");
    for (const char* row : {R"row(n=16 name="self_attn.scores (window)")row",
                            R"row(n=36 count=2 name="self_attn.scores (4:1)")row",
                            R"row(n=18 name="self_attn.scores (128:1)")row"})
        EXPECT_THAT(wordsOf(deepseek), hasLayer(std::string("gemm m=8 k=32 ") + row));
    // Four windows, two layers' 80 summaries with their indexer's keys, and one layer's two.
    EXPECT_EQ(cachedValuesOf(deepseek), 4 * 16 * 32 + 2 * 80 * (32 + 16) + 2 * 32);
    const Lines minimax = wordsOf(shapesOf(configNamed("minimax_m3"), "tokens=1 context=320"));
    EXPECT_THAT(minimax, hasLayer("gemm batch=2 m=2 n=320 k=20 name=\"self_attn.scores (full)\""));
    EXPECT_THAT(minimax,
                hasLayer("gemm batch=2 m=2 n=32 k=20 count=2 name=\"self_attn.scores (sparse)\""));
    EXPECT_THAT(wordsOf(shapesOf(configNamed("glm5_next"), "tokens=1 context=320")),
                hasLayer("gemm batch=4 m=1 n=32 k=12 count=2 name=self_attn.scores"));
}

TEST(ModelFamilies, SplitGroupsOverDevices) {
    EXPECT_THAT(wordsOf(shapesOf(configNamed("deepseek_v4"), "tokens=5 tp=2")),
                hasLayer("gemm batch=2 m=5 n=12 k=64 count=4 name=self_attn.o_a_proj"));
    EXPECT_THAT(inputErrorOf([] { shapesOf(configNamed("deepseek_v4"), "tp=8"); }),
                HasSubstr("tp=8 does not divide the 4 groups"));
    // Each of four devices has two heads of 12, twice, and a copy of one group's B and C.
    EXPECT_THAT(wordsOf(shapesOf(configNamed("nemotron_h"), "tokens=5 tp=4")),
                hasLayer("gemm m=5 n=70 k=64 count=3 name=mixer.in_proj"));
}

TEST(ModelFamilies, EncoderAndDecoderEachHaveALength) {
    const ShapeList t5 = shapesOf(configNamed("t5"), "tokens=1 context=9");
    EXPECT_THAT(t5.notes, Contains(HasSubstr("encoder_tokens=512")));
    EXPECT_THAT(wordsOf(t5), hasLayer("gemm m=1 n=48 k=64 count=2 name=decoder.EncDecAttention.q"));
    EXPECT_THAT(wordsOf(t5),
                hasLayer("gemm m=512 n=48 k=64 count=2 name=decoder.EncDecAttention.k"));
    EXPECT_EQ(cachedValuesOf(t5), 2 * 2 * 48 * (9 + 512));
    EXPECT_EQ(t5.embeddingWeightCount, 500 * 64 + 2 * 32 * 4);
    EXPECT_THAT(t5.decoderConfig, IsEmpty());

    const ShapeList whisper =
        shapesOf(configNamed("whisper"), "tokens=1 encoder_tokens=10,20 recipe=bf16,int8");
    ASSERT_EQ(whisper.layers.size(), whisper.workloads.size());
    EXPECT_EQ(whisper.workloads.front().conv().axes.at(0).size, 20);
    EXPECT_EQ(whisper.layers.back()->setting, "encoder_tokens=20");
    EXPECT_EQ(roleOf(whisper.workloads.back()), LayerRole::Head);
    EXPECT_THAT(inputErrorOf([] { shapesOf(configNamed("llama"), "encoder_tokens=5"); }),
                HasSubstr("both an encoder and a decoder"));
}

// The window's dialog sends its range of tokens for every config.
TEST(ModelFamilies, AnImageDecidesItsTokens) {
    const ShapeList usual = shapesOf(configNamed("vit"), "tokens=1..8192");
    EXPECT_EQ(wordsOf(usual), wordsOf(shapesOf(configNamed("vit"))));
    EXPECT_THAT(usual.notes, Contains(HasSubstr("tokens= is ignored")));
    EXPECT_THAT(usual.layers.at(1)->tensorPatterns,
                Contains("layer.1.attention.attention.query.weight"));
    EXPECT_THAT(wordsOf(shapesOf(configNamed("vit"), "image_size=80 batch=3")),
                hasLayer("gemm m=303 n=112 k=64 bias=1 count=2 name=mlp.fc1"));
}

TEST(ModelFamilies, NameTheKeyOfABadValue) {
    const std::vector<std::array<std::string, 3>> faults = {
        {"nemotron_h", R"({"hybrid_override_pattern": "M-X"})", "Layer 2 has the type 'x'"},
        {"nemotron_h", R"({"hybrid_override_pattern": null})", "lists no layers"},
        {"deepseek_v4", R"({"compress_ratios": [0, 4]})", "compress_ratios must name a type"},
        {"deepseek_v4", R"({"compress_ratios": [0, 4, 8, 4]})", "Layer 2 has the type '8'"},
        {"deepseek_v4", R"({"compress_rate_csa": 0})", "compression rate"},
        {"deepseek_v4", R"({"o_groups": 3})", "o_groups=3 does not divide"},
        {"vit", R"({"patch_size": 40})", "holds no patch of 40×40"},
        {"vit", R"({"image_size": [1, 2, 3]})", "image_size must be one size or two"},
        {"dinov2", R"({"mlp_ratio": "wide"})", "mlp_ratio must be a number"},
        {"t5", R"({"feed_forward_proj": 1})", "feed_forward_proj must be text"},
        {"whisper", R"({"decoder_attention_heads": 5})", "does not divide d_model=64"}};
    for (const auto& [name, changes, message] : faults)
        EXPECT_THAT(pasteError(changedConfig(name, changes)), HasSubstr(message));
}

TEST(ModelFamilies, AnyOtherIsShownHowToBeCaptured) {
    const ScratchDirectory folder;
    folder.write("config.json", R"({"model_type": "mamba", "vocab_size": 9,
                                    "architectures": ["MambaForCausalLM"]})");
    EXPECT_THAT(inputErrorOf([&] { shapesOf(Source::file(folder.path())); }),
                HasSubstr("transformers.MambaForCausalLM.from_pretrained(\"" +
                          folder.path().string() +
                          "\")\n  rafter.capture(model, torch.ones(1, 128, dtype=torch.long))"
                          ".save(\"model.capture\")"));
    EXPECT_THAT(
        pasteError(R"json({"model_type": "swin", "image_size": 192,
                                   "architectures": ["exit()"]})json"),
        AllOf(HasSubstr("transformers.AutoModel."), HasSubstr("torch.rand(1, 3, 192, 192)")));
}

TEST(ModelFamilies, AreServedWithAllTheirWeightsOrRefused) {
    const auto served = [](const std::string& name) {
        return estimateServing({name, readFile(configNamed(name).path), {}},
                               {Catalogue::builtIn().get("h100-sxm")}, {});
    };
    for (const char* name : {"glm4", "glm4_moe", "glm_shared_indexer", "minimax", "minimax_m3"})
        EXPECT_EQ(served(name).records.at(0).memory.weightBytes,
                  2 * (weightCountOf(shapesOf(configNamed(name))) + 500 * 64))
            << name;
    // Two layers cache 2 heads of 24 twice, and one keeps a matrix for each of 4 heads in fp32.
    const Serving minimax = served("minimax");
    EXPECT_EQ(minimax.records[0].cacheBytes(), 1280 * 2 * 2 * 2 * 24 * 2 + 4 * 24 * 24 * 4);
    EXPECT_THAT(minimax.warnings, Contains(HasSubstr("Linear attention")));
    EXPECT_THAT(served("minimax_m3").warnings, Contains(HasSubstr("Sparse attention")));
    const std::map<std::string, std::string> causes = {
        {"nemotron_h", "Mamba"},   {"deepseek_v4", "compressed attention"},
        {"glm5_next", "residual"}, {"vit", "is an encoder"},
        {"t5", "encoder-decoder"}, {"whisper", "encoder-decoder"}};
    for (const auto& refused : causes) {
        EXPECT_THAT(inputErrorOf([&] { served(refused.first); }), HasSubstr(refused.second));
        const nlohmann::json totals = recordsOf("advise", "config/" + refused.first + ".json",
                                                {"--part=totals", "--device=h100-sxm"});
        EXPECT_TRUE(totals.at(0)["whole_model_speedup"].is_null());
    }
}

TEST(CheckpointQuantization, IsFoundWhereverItIsNested) {
    const std::string fp8 = R"({"quant_method": "fp8", "weight_block_size": [128, 128]})";
    const auto notesOf = [](const std::string& text) {
        return shapesOf(Source::pasted(text)).notes;
    };
    const auto hasNote = Contains(HasSubstr("is quantized (fp8), which does not set the recipe: "
                                            "choose it with recipe=fp8-block."));
    EXPECT_THAT(shapesOf(configNamed("nested-quantization")).notes, hasNote);
    const std::string text = R"("text_config": {"model_type": "llama", "quantization_config": {}})";
    const Lines nestings = {
        text + R"(, "quantization_config": )" + fp8, text + R"(, "compression_config": )" + fp8,
        text + R"(, "quantization_config": {"quantization": )" + fp8 + "}",
        R"("thinker_config": {)" + text + R"(, "quantization_config": )" + fp8 + "}"};
    for (const std::string& members : nestings)
        EXPECT_THAT(notesOf(R"({"model_type": "llava", )" + members + "}"), hasNote) << members;
    EXPECT_THAT(notesOf(R"({"model_type": "llava", "vision_config": {"quantization_config": )" +
                        fp8 + "}, " + text + "}"),
                Not(hasNote));
    EXPECT_THAT(
        shapesOf(configNamed("deepseek_v4")).notes,
        Contains(HasSubstr("recipe=mxfp4. In the checkpoint, that recipe is for the experts")));
}

TEST(CheckpointQuantization, IsFoundInModelOptsOwnFile) {
    const ScratchDirectory folder;
    folder.write("config.json", readFile(configNamed("llama").path));
    folder.write("hf_quant_config.json",
                 R"({"quantization": {"quant_algo": "NVFP4", "kv_cache_quant_algo": "FP8"}})");
    EXPECT_THAT(shapesOf(Source::file(folder.path())).notes, Contains(HasSubstr("recipe=nvfp4")));
    const CheckpointQuantization checkpoint =
        ServedConfig(readConfigText(Source::file(folder.path())), "config").quantization();
    EXPECT_EQ(checkpoint.recipe, recipeNamed("nvfp4"));
    EXPECT_TRUE(checkpoint.hasFp8Cache);
}

TEST(ConfigAdvice, CanComeTrue) {
    const auto totalsOf = [](const std::string& name, Lines words) {
        words.emplace_back("--part=totals");
        return recordsOf("advise", "config/" + name + ".json", words);
    };
    // The L4 reads 300 GB a second, and its cache holds a nineteenth of these weights.
    const nlohmann::json small = totalsOf("small-decoder", {"tokens=1", "--device=l4"}).at(0);
    EXPECT_GE(small["total_us"].get<double>(), 3125);
    EXPECT_EQ(totalsOf("tied-embeddings", {"tokens=1", "recipe=w4a16", "--device=l4"})
                  .at(1)["weight_bytes"],
              1'027'080'192);
    // No fp8 kernel takes a head of 30,522 outputs.
    const nlohmann::json layers =
        recordsOf("advise", "config/odd-vocabulary.json",
                  {"tokens=512", "recipe=fp8-rowwise", "--device=h100-sxm"});
    EXPECT_EQ(layers.back()["name"], "cls.predictions.decoder");
    EXPECT_EQ(layers.back()["recipe"], "bf16");
    // 32 tokens that each choose 8 of 256 experts reach 256·(1 − (248/256)³²) = 163 of them.
    const nlohmann::json experts =
        recordsOf("predict", "config/experts.json", {"tokens=1", "batch=32", "--device=h200-sxm"})
            .at(5);
    EXPECT_EQ(experts["name"], "mlp.experts.gate_up_proj");
    EXPECT_EQ(experts["bytes"], 2 * (163 * 2048 * 4096.0 + 256 * (4096 + 2048)));
}

} // namespace
} // namespace rafter::test
