#pragma once

#include "core/io/read/shapes.h"
#include "core/io/read/tensor/safetensors.h"

#include <map>

// The SQNR of a layer's output in each recipe, from a capture or a checkpoint where there is one.
namespace rafter {

struct LayerNoise {
    std::optional<double> sqnrDb;
    std::string basis;
};

class NoiseSource {
public:
    explicit NoiseSource(const std::filesystem::path& modelFolder);

    // For resolved workloads that are one layer in several recipes. `layer` may be null. The result
    // does not depend on the number of tokens, since one checkpoint serves them all.
    std::vector<LayerNoise> noiseOf(const std::vector<Workload>& variants, const ModelLayer* layer);

    // Sentences on where the figures came from.
    std::vector<std::string> notes() const;

private:
    LayerNoise simulated(const Workload& workload);

    std::vector<StoredTensor> m_tensors;
    std::map<std::string, LayerNoise> m_known;
    std::string m_problem;
    bool m_usedCapture = false;
    bool m_lacksSamples = false; // a captured layer has no activation samples
    bool m_usedWeights = false;
    bool m_usedSimulation = false;
};

} // namespace rafter
