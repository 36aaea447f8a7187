#pragma once

#include "core/io/read/hugging_face/model_config.h"

#include <algorithm>

// A transformer's products on one device, before the number of tokens is known.
namespace rafter {

// What one layer keeps of the tokens that it has seen, and which of them its attention reads.
struct AttendedKeys {
    std::int64_t window = 0;         // the most tokens that a query sees, or 0 for all
    std::int64_t cachedPerToken = 0; // values in the KV cache, over all of the layer's calls
    bool cachesBeyondWindow = false; // an indexer picks the window anew for each query
    std::int64_t fixedCount = 0;     // set where the keys are an encoder's and not the context

    // Beside its window, DeepSeek-V4 sees one summary of each run of this many tokens.
    std::int64_t tokensPerSummary = 0;
    std::int64_t mostSummaries = 0; // 0 if it sees them all
    std::int64_t cachedPerSummary = 0;

    std::int64_t seenAt(std::int64_t context) const;
    double cachedValuesAt(std::int64_t context) const;
};

struct LayerSpec {
    enum class Kind {
        PerToken,
        PerSequence, // a pooler or a classifier
        Scores,      // queries times keys: n is the context
        Values,      // weights times values: k is the context
    };

    std::string name;
    Kind kind = Kind::PerToken;
    std::int64_t n = 0;
    std::int64_t k = 0;
    bool bias = false;
    std::int64_t groups = 1;       // experts, or attention's key-value heads
    std::int64_t rowsPerToken = 1; // the experts that a token visits, or the queries of a key
    std::int64_t slices = 1;       // each slice of a token's channels has a matrix of its own
    std::int64_t fixedTokens = 0;  // set where the rows are an encoder's and not the step's tokens
    std::optional<ConvShape> conv; // a convolution of one sequence or image replaces n and k
    AttendedKeys keys;
    bool weightsTransposed = false;
    std::int64_t count = 1;
    std::vector<std::string> tensorPatterns;

    bool isAttention() const { return kind == Kind::Scores || kind == Kind::Values; }
};

// The words that change a model's layers, and not only their rows.
struct LayoutWords {
    std::int64_t devices = 1;
    std::int64_t encoderTokens = 0; // 0 asks for the model's default, as for the next
    std::int64_t imagePixels = 0;   // along each side
};

// Collects layers, counting those that are alike, and splits them as tensor parallelism does.
class ModelLayout {
public:
    explicit ModelLayout(std::int64_t parallelDevices) : m_devices(parallelDevices) {}

    // The tensors that follow are within this part of the checkpoint, such as "layers.3.".
    void enter(std::string prefix) { m_prefix = std::move(prefix); }
    void add(LayerSpec layer);
    void addTable(std::int64_t rows, std::int64_t columns); // of embeddings, which are looked up
    void noteUnknownHead(const std::string& className);

    // Returns one device's part. Throws InputError, naming `what`, unless it divides evenly.
    std::int64_t share(std::int64_t size, std::string_view what) const;
    // Heads are copied where there are fewer than devices.
    std::int64_t shareOfKeyHeads(std::int64_t heads,
                                 std::string_view what = "key-value heads") const;
    std::int64_t shareOfVocabulary(std::int64_t size) const; // padded

    bool generatesTokens() const {
        return std::ranges::count(layers, "lm_head", &LayerSpec::name) > 0;
    }

    std::vector<LayerSpec> layers;
    double embeddingWeightCount = 0;
    double stateBytesPerRequest = 0; // of linear attention
    std::vector<std::string> notes;

    std::int64_t defaultTokens = 2048;
    bool takesTokens = true; // if not, the size of its input decides them: they are defaultTokens
    std::string inputWord;   // "encoder_tokens" or "image_size", if the model has that word

private:
    std::int64_t m_devices;
    std::string m_prefix;
};

ModelLayout layOutDecoder(const ModelConfig& config, std::int64_t parallelDevices);
ModelLayout layOutEncoder(const ModelConfig& config, std::int64_t parallelDevices);
ModelLayout layOutVision(const ModelConfig& config, const LayoutWords& words);
ModelLayout layOutT5(const ModelConfig& config, const LayoutWords& words);
ModelLayout layOutWhisper(const ModelConfig& config, const LayoutWords& words);

struct AttentionHeads {
    std::int64_t queries = 0;
    std::int64_t keys = 0;
    std::int64_t keySize = 0;
    std::int64_t valueSize = 0;
};

// Adds attention's two products. The queries that share a key head are rows of one product, so that
// keys and values count as read once.
void addAttentionProducts(ModelLayout& layout, const std::string& name, const AttentionHeads& heads,
                          const AttendedKeys& keys = {}, std::int64_t fixedTokens = 0);

} // namespace rafter
