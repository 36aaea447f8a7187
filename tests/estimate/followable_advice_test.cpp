// Advice names only what a server can load and run, and promises nothing that a bound forbids.
#include "core/analysis/explain.h"
#include "core/workload/geometry.h"
#include "tests/estimate/advised.h"

#include <map>
#include <set>

namespace rafter::test {
namespace {

// Llama 3.2 1B's sizes.
constexpr const char* tiedConfig = R"({"model_type": "llama", "hidden_size": 2048,
    "intermediate_size": 8192, "num_hidden_layers": 16, "num_attention_heads": 32,
    "num_key_value_heads": 8, "vocab_size": 128256, "tie_word_embeddings": true})";

std::string firstLineOf(const ShapeList& model, const std::string& id) {
    return adviceSections(advise(model, {*catalogued(id)}, {})).at(0).answer;
}

TEST(FollowableAdvice, GivesFusedLayersOneRecipeAtEverySize) {
    for (const char* id : {"h100-sxm", "l4", "b200"}) {
        std::map<std::string, std::set<std::string>> recipes;
        for (const LayerAdvice& layer :
             adviceOn(modelOf(llamaConfig, "tokens=1,64,4096"), {}, id).layers) {
            const Workload& chosen = layer.best().row.workload;
            const std::map<std::string, std::string> fusedWith = {
                {"self_attn.k_proj", "self_attn.q_proj"},
                {"self_attn.v_proj", "self_attn.q_proj"},
                {"mlp.up_proj", "mlp.gate_proj"}};
            recipes[fusedWith.contains(chosen.name) ? fusedWith.at(chosen.name) : chosen.name]
                .insert(chosen.recipe->name);
        }
        EXPECT_EQ(recipes.size(), 5U);
        EXPECT_THAT(recipes, testing::Each(testing::Pair(testing::_, testing::SizeIs(1)))) << id;
        EXPECT_THAT(recipes["lm_head"], testing::ElementsAre("bf16"));
        EXPECT_THAT(recipes["mlp.gate_proj"], testing::Not(testing::Contains("bf16")));
    }
}

// transformers counts 973,078,528 weights in the blocks and 262,668,288 in the tied table.
TEST(FollowableAdvice, LeavesTheHeadAndItsTableUnlessAsked) {
    const ShapeList model = modelOf(tiedConfig, "tokens=1 recipe=w4a16");
    EXPECT_EQ(totalFor(adviceOn(model), "w4a16", 1).weightBytes, 1'027'080'192);
    EXPECT_EQ(totalFor(adviceOn(model, {.includesHead = true}), "w4a16", 1).weightBytes,
              (973'078'528 + 262'668'288) * 4.125 / 8);
}

TEST(FollowableAdvice, CountsTheKvCache) {
    const ShapeList model =
        modelOf(llamaConfig, "tokens=1 batch=64 context=32768 recipe=fp8-rowwise");
    const RecipeTotal total = totalFor(adviceOn(model), "fp8-rowwise", 1);
    // Keys and values of 80 blocks with 8 heads of 128, in two bytes each.
    EXPECT_EQ(total.cacheBytes, 2.0 * 80 * 8 * 128 * 2 * 64 * 32768);
    EXPECT_EQ(total.fits, false);
    EXPECT_THAT(firstLineOf(model, "h100-sxm"),
                testing::HasSubstr("the KV cache alone takes 687 GB"));
}

TEST(FollowableAdvice, SaysThatADeviceLacksTheRecipe) {
    EXPECT_THAT(firstLineOf(modelOf(llamaConfig, "tokens=1 recipe=nvfp4"), "h100-sxm"),
                testing::AllOf(testing::HasSubstr("nvfp4 does not run"),
                               testing::Not(testing::HasSubstr("Split"))));
}

TEST(FollowableAdvice, NamesThePaddingThatAKernelNeeds) {
    const std::string words = "gemm m=8192 n=50257 k=4096 recipe=fp8-rowwise";
    EXPECT_THAT(caveats(predicted(words)),
                testing::Contains(testing::HasSubstr("pad n from 50257 to 50272")));
    const Candidate best = adviceOn(shapesOf({words})).layers.at(0).best();
    EXPECT_EQ(best.row.workload.gemm().n, 50272);
    EXPECT_EQ(best.padding, "n from 50257 to 50272");
}

TEST(FollowableAdvice, ChargesPaddingToTheRecipeThatNeedsIt) {
    const std::string words = "gemm m=128 n=2816 groups=128 split=top8 k=";
    const Candidate best = adviceOn(shapesOf({words + "704 recipe=w4a16"})).layers.at(0).best();
    EXPECT_EQ(best.padding, "k from 704 to 768");
    EXPECT_NEAR(best.row.speedup.value().value,
                estimated(words + "704") / estimated(words + "768 recipe=w4a16"), 1e-9);
}

TEST(FollowableAdvice, NeverSaysThatTrainingFits) {
    const auto fits = [](const char* config) {
        return totalFor(adviceOn(modelOf(config, "tokens=64 pass=training recipe=int8")), "bf16",
                        64)
            .fits;
    };
    EXPECT_EQ(fits(tiedConfig), std::nullopt);
    EXPECT_EQ(fits(llamaConfig), false);
}

// Each layer fits the L4's cache, and all of them together do not.
TEST(FollowableAdvice, ReadsAModelsWeightsNoFasterThanMemoryAllows) {
    const DeviceAdvice advice = adviceOn(shapesOf({"gemm m=1 n=1024 k=1024 count=100 name=a",
                                                   "gemm m=1 n=3072 k=1024 count=100 name=b"}),
                                         {}, "l4");
    EXPECT_GE(totalFor(advice, "bf16").seconds, 100 * (1024 + 3072) * 1024 * 2 / 300e9);
}

TEST(FollowableAdvice, ReadsOnlyTheExpertsThatTokensReach) {
    const auto reached = [](const std::string& words) {
        const ShapeList model = modelOf(
            R"({"model_type": "mixtral", "hidden_size": 512, "intermediate_size": 256, "num_hidden_layers": 1,
    "num_attention_heads": 8, "vocab_size": 1024, "num_local_experts": 256, "num_experts_per_tok": 8})",
            words);
        return groupsWithRows(*std::ranges::find_if(model.workloads, &Workload::hasExperts));
    };
    EXPECT_EQ(reached("tokens=1"), 8);
    EXPECT_EQ(reached("tokens=1 batch=32"), 163); // 256·(1 − (248/256)³²)
    EXPECT_EQ(reached("tokens=1 batch=32 split=even"), 256);
    EXPECT_EQ(reached("tokens=4096"), 256);
}

TEST(BorrowedEstimates, ClaimNoGainWhereTheBoundHasNone) {
    const std::string stem =
        "conv batch=32 cin=3 cout=64 size=224x224 kernel=7 stride=2 pad=3 recipe=int8";
    const std::string large = "gemm m=8192 n=8192 k=8192 recipe=w8a16";
    for (const auto& [words, id] : std::vector<std::pair<std::string, std::string>>{
             {large, "l40s"},
             {large, "rtx-4090"},
             {stem, "a100-sxm-80gb"},
             {stem, "t4"},
             {"conv batch=32 cin=32 cout=32 groups=32 size=112x112 kernel=3 pad=1 recipe=fp32",
              "v100-sxm2"}})
        EXPECT_LE(predicted(words, id).speedup.value().value, 1 + 1e-9) << words << " on " << id;
}

} // namespace
} // namespace rafter::test
