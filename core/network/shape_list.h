#pragma once

#include "core/workload/workload.h"

#include <filesystem>
#include <functional>
#include <memory>

namespace rafter {

// What a capture of a running PyTorch model tells of a layer.
struct CapturedLayer {
    std::string weightsName;                 // it is equal for the rows that run the same weights
    std::optional<std::string> linearModule; // its name, if the layer is an nn.Linear
    // Computes the SQNR of a workload of this layer from the layer's own weights and activations.
    // It is null if the model had no values. It takes milliseconds, and any thread may call it.
    std::function<std::optional<double>(const Workload&)> sqnrDb;
};

// The values of `tp`, `batch` and `context` in one step of a config.
struct StepSizes {
    std::int64_t devices = 1;
    std::int64_t sequences = 1;
    std::int64_t context = 0; // 0 if it was not given
};

// Where in a model a workload comes from.
struct ModelLayer {
    std::int64_t tokens = 0; // the `tokens` value; 0 in ONNX, where it is in `setting`
    // The setting holds the model's other words that list several values, as in "tp=2". Rows add up
    // to one model only where both it and `tokens` agree.
    std::string setting;
    // This counts the weights on one device, over all `count` calls and all experts. It is 0 for
    // attention's products. Layers that run the same weights each have a share of them.
    double weightCount = 0;
    // The names of its weights in a checkpoint, as patterns for findTensors. Each is [n,k], or has
    // experts in front; with `weightsTransposed` it is [k,n], as GPT-2 stores them.
    std::vector<std::string> tensorPatterns;
    bool weightsTransposed = false;
    // This counts the whole model's embeddings in this setting, since `tp` splits them. If it is
    // empty, the ShapeList's count applies.
    std::optional<double> embeddingWeightCount;

    double cachedValueCount = 0; // its keys and values on one device, over all calls and sequences
    std::optional<CapturedLayer> captured;
    std::optional<StepSizes> stepSizes;
    std::string sharedWeightsName; // an ONNX tensor that other layers run too, or empty
};

struct ShapeList {
    std::vector<Workload> workloads;
    std::vector<std::string> notes; // sentences to show: what was skipped, assumed or left out

    // A model has a layer for each workload, and other lists have none. Rows go by `tokens`, then
    // by layer. Workloads that differ only in the user's words, such as `recipe`, share their
    // layer.
    std::vector<std::shared_ptr<const ModelLayer>> layers;
    // One device's embeddings are looked up, and so are in no layer. A tied table is in the head.
    double embeddingWeightCount = 0;
    std::filesystem::path modelFolder; // where a model's .safetensors would be, or empty
    // If this is set, the recipes are those that happened to run, and not the ones to try.
    bool isImported = false;
    std::string name;          // a session records a model under this name of its source
    std::string decoderConfig; // the text of its config.json, if it generates tokens
};

} // namespace rafter
