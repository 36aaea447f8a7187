#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/model_rows.h"
#include "core/io/read/omissions.h"
#include "core/io/read/onnx/onnx_graph.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/text/text_input.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cmath>
#include <map>

// Turns an ONNX model's products into one row for each product and each choice of its sizes.
namespace rafter {
namespace {

// Each product gets a share of the weights that it runs, so that a total counts every tensor once.
// The shares are whole numbers where they can be, so that they add up exactly.
std::vector<ModelLayer> layersOfProducts(const std::vector<OnnxProduct>& products) {
    std::map<std::string, std::vector<std::size_t>> usersOfTensor;
    for (std::size_t index = 0; index < products.size(); ++index) {
        if (products[index].weightCount > 0)
            usersOfTensor[products[index].weightsName].push_back(index);
    }
    std::vector<ModelLayer> layers(products.size());
    for (const auto& [tensor, users] : usersOfTensor) {
        double weights = 0;
        for (const std::size_t user : users)
            weights = std::max(weights, products[user].weightCount);
        const auto count = static_cast<double>(users.size());
        const double share = weights < count ? weights / count : std::floor(weights / count);
        for (const std::size_t user : users) {
            layers[user].weightCount =
                user == users.front() ? weights - (count - 1) * share : share;
            layers[user].sharedWeightsName = users.size() > 1 ? validUtf8(tensor) : "";
        }
    }
    return layers;
}

class OnnxReader {
public:
    OnnxReader(const Source& source, std::vector<Word> words)
        : m_source(source), m_words(std::move(words)) {
        if (!m_model.ParseFromString(readBytes(source, limit::onnxBytes)) ||
            m_model.graph().node_size() == 0)
            throw InputError(source.name +
                             " starts as an ONNX model, but is cut off, damaged or has no nodes.");
        limit::require(m_model.graph().node_size(), limit::tableRows, "nodes", source.name);
    }

    ShapeList read(const Progress& progress) {
        const OnnxDimensions dimensions(realInputsOf(m_model), m_words, m_list.notes);
        const std::map<std::string, bool> switches = takeSwitches();
        if (!dimensions.hasBatch())
            takeScaledBatches();
        dimensions.requireKnown(m_words);
        for (const OnnxBinding& binding : dimensions.bindings(m_source.name))
            addProducts(productsOfGraph(m_model, binding, switches, progress, m_list.notes),
                        binding.setting);
        m_unscaled.appendTo(m_list.notes, "node", "nodes");
        if (m_rows.rows.empty())
            failWithNotes(m_source.name + " has no Conv, Gemm or MatMul whose shape is known.",
                          m_list.notes);
        expandModelRows(m_rows, m_words, m_list);
        return std::move(m_list);
    }

private:
    // A merged decoder holds its first step and its later ones as the two branches of an If.
    std::map<std::string, bool> takeSwitches() {
        std::map<std::string, bool> switches;
        for (const onnx::ValueInfoProto* input : realInputsOf(m_model)) {
            if (!isOnnxSwitch(*input))
                continue;
            const auto word = std::ranges::find_if(m_words, [&](const Word& given) {
                return squashed(given.key) == squashed(input->name());
            });
            if (word == m_words.end()) {
                switches[input->name()] = false;
                m_list.notes.push_back(fmt::format(
                    "The boolean input '{}' is taken as false. For true, add {}=1.",
                    elided(input->name(), 60), elided(wordOfOnnxName(input->name()), 60)));
                continue;
            }
            if (!isListed(lowerCase(word->value), "0 1 false true"))
                throw WordError(word->key, fmt::format("{} must be 0 or 1, not '{}'.", word->key,
                                                       elided(word->value, 40)));
            switches[input->name()] = isListed(lowerCase(word->value), "1 true");
            m_words.erase(word);
        }
        return switches;
    }

    void takeScaledBatches() {
        for (const onnx::ValueInfoProto* input : realInputsOf(m_model)) {
            const onnx::TensorShapeProto& shape = input->type().tensor_type().shape();
            if (m_exportedBatch == 0 && shape.dim_size() > 0)
                m_exportedBatch = shape.dim(0).dim_value();
        }
        m_scaledBatches = takeSizes(m_words, "batch");
        if (!m_scaledBatches.empty())
            m_list.notes.push_back(fmt::format("The model was exported for a fixed batch of {}, so "
                                               "each layer was scaled to batch=.",
                                               m_exportedBatch));
    }

    void addProducts(const std::vector<OnnxProduct>& products, const Names& setting) {
        const std::vector<ModelLayer> layers = layersOfProducts(products);
        for (std::size_t index = 0; index < products.size(); ++index) {
            const Workload& workload = products[index].workload;
            if (!workload.recipe && !findWord(m_words, "recipe"))
                addOnce(m_list.notes, "The model's fp32 layers take the device's baseline. Add "
                                      "recipe=fp32 to keep them as exported.");
            limit::require(m_rows.rows.size(), limit::tableRows, "layers over all input sizes",
                           m_source.name);
            try {
                addScaledRows(workload, layers[index], setting);
            } catch (const InputError& error) {
                m_unscaled.add(error.what(), workload.name);
            }
        }
    }

    void addScaledRows(const Workload& exported, const ModelLayer& layer, const Names& setting) {
        if (m_scaledBatches.empty())
            addRow(exported, layer, setting);
        for (const std::int64_t batch : m_scaledBatches) {
            Workload scaled = exported;
            std::int64_t& extent = scaled.op() == Operation::Conv ? scaled.conv().batch
                                   : scaled.gemm().batch > 1      ? scaled.gemm().batch
                                                                  : scaled.gemm().m;
            if (m_exportedBatch < 1 || extent % m_exportedBatch != 0)
                throw InputError("it does not scale with the exported batch.");
            extent = checkedProduct(extent / m_exportedBatch, batch);
            Names own = setting;
            if (m_scaledBatches.size() > 1)
                own.push_back(fmt::format("batch={}", batch));
            addRow(scaled, layer, own);
        }
    }

    void addRow(const Workload& workload, ModelLayer layer, const Names& setting) {
        layer.setting = joinText(setting, " ");
        m_rows.rows.push_back({toWordLine(workload), m_source.name});
        m_rows.layers.push_back(std::make_shared<ModelLayer>(std::move(layer)));
    }

    const Source& m_source;
    std::vector<Word> m_words;
    onnx::ModelProto m_model;
    std::int64_t m_exportedBatch = 0;
    std::vector<std::int64_t> m_scaledBatches; // for a model whose batch is not symbolic
    Omissions m_unscaled{100};
    ModelRows m_rows;
    ShapeList m_list;
};

} // namespace

ShapeList readOnnx(const ShapesJob& job) {
    return OnnxReader(job.source, job.words).read(job.progress);
}

} // namespace rafter
