#include "core/io/read/tensor/safetensors.h"
#include "tests/read/model_reading.h"

#include <array>
#include <map>

namespace rafter::test {
namespace {

TEST(HuggingFace, ListsLlama) {
    const ShapeList shapes = shapesOf(fixture("config/llama.json"), "tokens=16");
    EXPECT_EQ(wordsOf(shapes), canonical({"gemm m=16 n=4096 k=4096 count=32 name=self_attn.q_proj",
                                          "gemm m=16 n=1024 k=4096 count=32 name=self_attn.k_proj",
                                          "gemm m=16 n=1024 k=4096 count=32 name=self_attn.v_proj",
                                          "gemm m=16 n=4096 k=4096 count=32 name=self_attn.o_proj",
                                          "gemm m=16 n=14336 k=4096 count=32 name=mlp.gate_proj",
                                          "gemm m=16 n=14336 k=4096 count=32 name=mlp.up_proj",
                                          "gemm m=16 n=4096 k=14336 count=32 name=mlp.down_proj",
                                          "gemm m=16 n=128256 k=4096 name=lm_head"}));
    EXPECT_EQ(weightCountOf(shapes), 7'504'658'432);
    EXPECT_EQ(shapes.embeddingWeightCount, 128256.0 * 4096);
    EXPECT_THAT(shapes.layers[1]->tensorPatterns, Contains("layers.31.self_attn.k_proj.weight"));
    EXPECT_THAT(shapes.notes, IsEmpty());
}

TEST(HuggingFace, SplitsOverDevicesAndListsAttention) {
    const Lines layers =
        wordsOf(shapesOf(fixture("config/llama.json"), "tokens=1 batch=3 tp=16 context=500"));
    EXPECT_THAT(layers, hasLayer("gemm m=3 n=128 k=4096 count=32 name=self_attn.k_proj"));
    EXPECT_THAT(layers, hasLayer("gemm m=3 n=4096 k=896 count=32 name=mlp.down_proj"));
    EXPECT_THAT(layers, hasLayer("gemm batch=3 m=2 n=500 k=128 count=32 name=self_attn.scores"));
    EXPECT_THAT(layers, hasLayer("gemm batch=3 m=2 n=128 k=500 count=32 name=self_attn.values"));
    EXPECT_THAT(wordsOf(shapesOf(fixture("config/gemma4.json"), "tokens=1 context=500")),
                hasLayer("gemm batch=2 m=2 n=16 k=8 count=2 name=\"self_attn.scores (window)\""));
}

TEST(HuggingFace, RowsCarryTheirTokens) {
    const ShapeList shapes = shapesOf(fixture("config/llama.json"), "tokens=1..4 recipe=bf16,int8");
    ASSERT_EQ(shapes.layers.size(), 3 * 8 * 2);
    for (std::size_t index = 0; index < shapes.layers.size(); ++index)
        EXPECT_EQ(shapes.layers[index]->tokens, shapes.workloads.at(index).gemm().m);
}

TEST(HuggingFace, RoutesTokensToExperts) {
    const Lines layers = wordsOf(shapesOf(fixture("config/deepseek.json"), "tokens=10 tp=2"));
    EXPECT_THAT(layers, hasLayer("gemm m=10 n=32 k=64 count=4 name=self_attn.kv_a_proj_with_mqa"));
    EXPECT_THAT(layers, hasLayer("gemm m=10 n=16 k=64 count=3 name=mlp.gate"));
    EXPECT_THAT(
        layers,
        hasLayer("gemm m=40 n=32 k=64 groups=16 split=top4 count=3 name=mlp.experts.gate_up_proj"));
    EXPECT_THAT(layers, hasLayer("gemm m=10 n=64 k=32 count=3 name=mlp.shared_experts.down_proj"));
}

// The counts are those of the models that transformers builds: see tests/bench/importers/models.py.
TEST(HuggingFace, HasTheWeightsThatTransformersBuilds) {
    const std::map<std::string, double> counts = {{"bert", 138'624},        {"deepseek", 509'952},
                                                  {"gemma4", 243'968},      {"gpt2", 179'520},
                                                  {"llama", 7'504'658'432}, {"qwen_next", 191'424}};
    for (const auto& [name, count] : counts)
        EXPECT_EQ(weightCountOf(shapesOf(fixture("config/" + name + ".json"))), count) << name;
}

TEST(HuggingFace, PublicConfigsHaveTheWeightsThatTransformersBuilds) {
    const auto folder = publicPath("configs");
    if (!folder)
        GTEST_SKIP() << "RAFTER_PUBLIC_DATA is not set";
    const std::map<std::string, double> counts = {
        {"DeepSeek-V3", 670'098'718'720},      {"Meta-Llama-3.1-70B", 69'501'714'432},
        {"Meta-Llama-3.1-8B", 7'504'658'432},  {"Mixtral-8x7B-v0.1", 46'571'454'464},
        {"Qwen3-32B", 31'983'534'080},         {"bert_large", 334'292'992},
        {"gemma-4-26B-A4B", 25'232'441'344},   {"gpt2_large", 772'117'760},
        {"qwen2.5-7b-instruct", 7'070'285'824}};
    for (const auto& [name, count] : counts)
        EXPECT_EQ(weightCountOf(shapesOf(Source::file(*folder / (name + ".json")))), count) << name;
}

TEST(HuggingFace, NeverGuesses) {
    const std::string llama = readFile(fixture("config/llama.json").path);
    EXPECT_THAT(pasteError(R"({"model_type": "mamba", "hidden_size": 8})"),
                HasSubstr("'mamba', an unknown architecture"));
    EXPECT_THAT(pasteError(R"({"model_type": "llama", "num_hidden_layers": 1})"),
                HasSubstr("hidden_size is missing"));
    EXPECT_THAT(pasteError(llama, "tp=3"),
                HasSubstr("tp=3 does not divide the 32 attention heads"));
    EXPECT_THAT(pasteError(llama, "token=3"), HasSubstr("Did you mean 'tokens'"));
    EXPECT_THAT(pasteError(llama, "tokens=0"), HasSubstr("tokens must be"));
    const ShapeList nested = shapesOf(
        Source::pasted(R"({"model_type": "llava", "text_config": {"model_type": "llama"}})"));
    EXPECT_THAT(nested.notes, Contains(HasSubstr("hidden_size=4096")));
    EXPECT_THAT(nested.notes, Contains(HasSubstr("tokens=2048")));
}

TEST(HuggingFace, FollowsTheClassOrSaysThatItCannot) {
    const auto gpt2 = [](const std::string& fields) {
        return R"({"model_type": "gpt2", "n_embd": 8, "n_head": 1, "n_layer": 1, "vocab_size": 9, )" +
               fields + "}";
    };
    const std::vector<std::array<std::string, 3>> cases = {
        {R"("architectures": ["GPT2ForQuestionAnswering"])", "qa_outputs", ""},
        {R"("architectures": ["GPT2ForRewardModel"])", "mlp.c_proj", "is not known"},
        {R"("add_cross_attention": true)", "lm_head", "Cross-attention is left out"}};
    for (const auto& [fields, lastLayer, note] : cases) {
        const ShapeList shapes = shapesOf(Source::pasted(gpt2(fields)));
        EXPECT_EQ(shapes.workloads.back().name, lastLayer);
        EXPECT_THAT(shapes.notes, Contains(HasSubstr(note)));
    }
    EXPECT_THAT(pasteError(gpt2(R"("architectures": ["LlamaForCausalLMEagle3"])")),
                HasSubstr("draft model"));
}

TEST(HuggingFace, AFolderStandsForItsConfig) {
    const ScratchDirectory folder;
    folder.write("config.json", readFile(fixture("config/gpt2.json").path));
    const ShapeList shapes = shapesOf(Source::file(folder.path()));
    EXPECT_EQ(shapes.modelFolder, folder.path());
    EXPECT_TRUE(shapes.layers.at(0)->weightsTransposed);
    EXPECT_EQ(shapes.embeddingWeightCount, 1024 * 64); // positions alone: the head is tied
}

TEST(Safetensors, FindsAndReadsRows) {
    const std::vector<StoredTensor> all = listTensors(dataPath("import/safetensors"));
    const std::vector<StoredTensor> found = findTensors(all, {"layers.*.mlp.experts.*.weight"});
    ASSERT_EQ(found.size(), 2);
    EXPECT_THAT(readTensorRows(found[0], 0, 2), ElementsAre(1, -2, 0.5, 3));
    EXPECT_THAT(readTensorRows(found[1], 1, 1), ElementsAre(3, 4));
    EXPECT_THAT(findTensors(all, {"0.mlp.experts.0.weight"}), IsEmpty());
    EXPECT_THAT(inputErrorOf([&] { readTensorRows(found[1], 1, 2); }), HasSubstr("only 2 rows"));
    EXPECT_THAT(inputErrorOf([&] { readTensorRows(findTensors(all, {"packed"}).at(0), 0, 1); }),
                HasSubstr("quantized already"));
    const ScratchDirectory folder;
    folder.write("cut.safetensors", readFile(found[0].file).substr(0, 50));
    EXPECT_THAT(inputErrorOf([&] { listTensors(folder.path()); }), HasSubstr("cut off"));
}

} // namespace
} // namespace rafter::test
