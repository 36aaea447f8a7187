#pragma once

#include "core/io/read/hugging_face/model_layout.h"

// The parts of a decoder's block, with the names that their modules have in transformers.
namespace rafter {

constexpr const char* indexerScoresNote = "The indexer's own scores over the context are left out.";

// One block of a decoder, as it is being laid out.
struct DecoderBlock {
    const ModelConfig& config;
    ModelLayout& layout;
    std::int64_t hidden = 0;
    std::int64_t layerCount = 0;
    std::int64_t index = 0;

    bool is(Architecture architecture) const { return config.architecture() == architecture; }
    std::int64_t size(std::string_view keys) const { return config.size(keys); }
    std::string entry(std::string_view keys) const { return config.layerEntry(keys, index); }
    bool endsPeriod(std::int64_t period) const { return period > 0 && (index + 1) % period == 0; }
    std::int64_t allHeads() const { return size("num_attention_heads n_head"); }
    std::int64_t heads() const { return layout.share(allHeads(), "attention heads"); }

    // Gemma's last layers may reuse the keys and values of earlier ones.
    bool reusesKeys() const {
        return index >= layerCount - config.sizeOr("num_kv_shared_layers", 0);
    }

    void addLinear(const std::string& name, std::int64_t n, std::int64_t k,
                   bool bias = false) const {
        layout.add({.name = name,
                    .n = n,
                    .k = k,
                    .bias = bias,
                    .weightsTransposed = is(Architecture::Gpt2)});
    }

    // The tensor of a matrix that is no module of its own has no ".weight" in its name.
    void addBareMatrix(const std::string& name, std::int64_t n, std::int64_t k) const {
        layout.add({.name = name, .n = n, .k = k, .tensorPatterns = {name}});
    }
};

[[noreturn]] void failOnLayerType(const DecoderBlock& block, const std::string& type);

// Adds whichever kind of attention the block has.
void addDecoderAttention(const DecoderBlock& block);
void addGroupedQueryAttention(const DecoderBlock& block, const std::string& name,
                              const AttendedKeys& keys = {});
void addLatentAttention(const DecoderBlock& block);
void addCompressedAttention(const DecoderBlock& block);

// These keep a state of a fixed size in place of a KV cache.
void addLinearAttention(const DecoderBlock& block);
void addMambaMixer(const DecoderBlock& block);

// Adds whichever kind of MLP or experts the block has.
void addFeedForward(const DecoderBlock& block);
void addUngatedMlp(const DecoderBlock& block, const std::string& name, std::int64_t allChannels);
void addUngatedExperts(const DecoderBlock& block);

} // namespace rafter
