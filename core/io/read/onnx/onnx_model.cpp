#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/omissions.h"
#include "core/io/read/onnx/onnx_products.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/text/text_input.h"
#include "core/io/read/word_lists.h"
#include "core/workload/geometry.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>
#include <set>

namespace rafter {
namespace {

// The word that gives an input's symbolic dimension its size.
std::string wordForDimension(const std::string& symbol, int axis) {
    const std::string name = lowerCase(symbol);
    if (containsText(name, "batch"))
        return "batch";
    if (containsText(name, "past") && !containsText(name, "+"))
        return "context";
    if (containsAny(name, {"seq", "token"}) && !containsAny(name, {"+", "total"}))
        return "tokens";
    return axis == 0 ? "batch" : name.empty() ? fmt::format("axis{}", axis) : squashed(name);
}

// A ModelProto may hold products that the main graph's list of nodes does not show.
bool hidesProducts(const onnx::NodeProto& node, const onnx::ModelProto& model) {
    const auto holdsProducts = [&](const auto& nodes, bool nested) {
        return std::any_of(nodes.begin(), nodes.end(), [&](const onnx::NodeProto& inner) {
            return isOnnxProduct(inner.op_type()) ||
                   (nested ? hidesProducts(inner, model) : !inner.domain().empty());
        });
    };
    for (const onnx::FunctionProto& function : model.functions()) {
        if (function.name() == node.op_type() && holdsProducts(function.node(), false))
            return true;
    }
    return containsAny(node.op_type(), {"Attention", "MatMul", "Gemm", "Conv"}) ||
           isListed(node.op_type(), "Einsum LSTM GRU RNN MoE QMoE") ||
           std::any_of(
               node.attribute().begin(), node.attribute().end(),
               [&](const auto& attribute) { return holdsProducts(attribute.g().node(), true); });
}

void markActivations(const onnx::NodeProto& node, OnnxValues& values) {
    bool isActivation = false;
    for (int index = 0; index < node.input_size(); ++index)
        isActivation |= values.input(node, index).isActivation;
    for (const std::string& output : node.output()) {
        if (!output.empty())
            values[output].isActivation = isActivation && !isListed(node.op_type(), "Shape Size");
    }
}

class OnnxReader {
public:
    OnnxReader(const Source& source, std::vector<Word> words, const Progress& progress)
        : m_source(source), m_words(std::move(words)), m_progress(progress) {
        if (!m_model.ParseFromString(readBytes(source, limit::onnxBytes)) ||
            m_model.graph().node_size() == 0)
            throw InputError(source.name +
                             " starts as an ONNX model, but is cut off, damaged or has no nodes.");
        limit::require(m_model.graph().node_size(), limit::tableRows, "nodes", source.name);
        for (const onnx::OperatorSetIdProto& set : m_model.opset_import()) {
            if (set.domain().empty() || set.domain() == "ai.onnx")
                m_opset = set.version();
        }
    }

    ShapeList read() {
        takeDimensionWords();
        std::vector<std::map<std::string, std::int64_t>> bindings(1);
        for (const auto& [word, sizes] : m_sizes) {
            limit::require(bindings.size() * sizes.size(), 1000, "combinations of input sizes",
                           m_source.name);
            for (const auto& binding : std::exchange(bindings, {})) {
                for (const std::int64_t size : sizes)
                    bindings.emplace_back(binding)[word] = size;
            }
        }
        for (const auto& binding : bindings)
            addGraph(binding);
        if (m_rows.empty())
            failWithNotes(m_source.name + " has no Conv, Gemm or MatMul whose shape is known.",
                          m_notes);
        ShapeList list{expandRows(m_rows, m_words), std::move(m_notes)};
        // The user's words multiply all rows of one operation alike.
        std::map<Operation, std::size_t> copies;
        for (std::size_t index = 0; index < m_rows.size(); ++index) {
            const Operation op = m_rows[index].line.op.value();
            if (!copies.contains(op))
                copies[op] = expandRows({m_rows[index]}, wordsFor(op, m_words)).size();
            list.layers.insert(list.layers.end(), copies[op], m_layers[index]);
        }
        return list;
    }

private:
    // Old exports list their weights among the inputs.
    std::vector<const onnx::ValueInfoProto*> realInputs() const {
        std::set<std::string_view> weights;
        for (const onnx::TensorProto& tensor : m_model.graph().initializer())
            weights.insert(tensor.name());
        std::vector<const onnx::ValueInfoProto*> inputs;
        for (const onnx::ValueInfoProto& input : m_model.graph().input()) {
            if (!weights.contains(input.name()))
                inputs.push_back(&input);
        }
        return inputs;
    }

    void takeDimensionWords() {
        std::set<std::string> seen;
        for (const onnx::ValueInfoProto* input : realInputs()) {
            const onnx::TensorShapeProto& shape = input->type().tensor_type().shape();
            for (int axis = 0; axis < shape.dim_size(); ++axis) {
                const std::string& symbol = shape.dim(axis).dim_param();
                const std::string word = wordForDimension(symbol, axis);
                if (axis == 0 && m_exportedBatch == 0)
                    m_exportedBatch = shape.dim(axis).dim_value();
                if (shape.dim(axis).dim_value() > 0)
                    continue;
                if (!symbol.empty())
                    m_wordsBySymbol.emplace(symbol, word);
                if (seen.insert(word).second)
                    takeDimensionWord(word, symbol, input->name());
            }
        }
        if (seen.contains("batch"))
            return;
        m_scaledBatches = takeSizes(m_words, "batch");
        if (!m_scaledBatches.empty())
            m_notes.push_back(fmt::format("The model was exported for a fixed batch of {}, so each "
                                          "layer was scaled to batch=.",
                                          m_exportedBatch));
    }

    void takeDimensionWord(const std::string& word, const std::string& symbol,
                           const std::string& input) {
        std::vector<std::int64_t> sizes = takeSizes(m_words, word);
        if (sizes.empty())
            sizes = takeSizes(m_words, lowerCase(symbol));
        if (sizes.empty() && word == "batch") {
            sizes = {1};
            m_notes.emplace_back("The model's batch is symbolic, and the layers are for batch=1. "
                                 "Add batch=N for another.");
        }
        if (sizes.empty())
            m_notes.push_back(fmt::format(
                "The input '{}' has the symbolic dimension '{}'. Give its size with {}=N.",
                elided(input, 60), elided(symbol, 60), elided(word, 60)));
        else
            m_sizes[word] = sizes;
    }

    OnnxValue declaredValue(const onnx::ValueInfoProto& info,
                            const std::map<std::string, std::int64_t>& binding,
                            bool isInput) const {
        const onnx::TypeProto::Tensor& type = info.type().tensor_type();
        OnnxDims dims;
        for (const auto& extent : type.shape().dim()) {
            const auto symbol = m_wordsBySymbol.find(extent.dim_param());
            const auto size =
                binding.find(symbol != m_wordsBySymbol.end() ? symbol->second
                             : isInput ? wordForDimension("", static_cast<int>(dims.size()))
                                       : "");
            dims.push_back(extent.dim_value() > 0  ? extent.dim_value()
                           : size != binding.end() ? size->second
                                                   : -1);
        }
        return {type.elem_type(),
                type.has_shape() && onnxElementCount(dims) ? std::optional(dims) : std::nullopt};
    }

    void addGraph(const std::map<std::string, std::int64_t>& binding) {
        const onnx::GraphProto& graph = m_model.graph();
        OnnxValues values;
        for (const onnx::ValueInfoProto* input : realInputs()) {
            values[input->name()] = declaredValue(*input, binding, true);
            // A model that was exported without its weights has them among its inputs.
            values[input->name()].isActivation = graph.initializer_size() > 0;
        }
        m_setting.clear();
        for (const auto& [word, size] : binding) {
            if (m_sizes.at(word).size() > 1)
                m_setting.push_back(fmt::format("{}={}", word, size));
        }
        for (const onnx::TensorProto& tensor : graph.initializer())
            values[tensor.name()] = valueOfTensor(tensor);
        std::map<std::string_view, const onnx::ValueInfoProto*> declared;
        for (const onnx::ValueInfoProto& info : graph.value_info())
            declared[info.name()] = &info;
        Omissions skipped(100);
        for (int index = 0; index < graph.node_size(); ++index) {
            if (m_progress && index % 256 == 0)
                m_progress(static_cast<double>(index) / graph.node_size());
            const onnx::NodeProto& node = graph.node(index);
            addNode(node, values, skipped);
            inferOutputs(node, m_opset, values);
            for (const std::string& output : node.output()) {
                if (const auto info = declared.find(output);
                    info != declared.end() && !values[output].dims)
                    values[output] = declaredValue(*info->second, binding, false);
            }
            markActivations(node, values);
        }
        std::vector<std::string> notes;
        skipped.appendTo(notes, "node", "nodes");
        for (const std::string& note : notes)
            addOnce(m_notes, note);
    }

    void addNode(const onnx::NodeProto& node, const OnnxValues& values, Omissions& skipped) {
        const std::string& name =
            node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
        if (!isOnnxProduct(node.op_type())) {
            if (hidesProducts(node, m_model))
                skipped.add(fmt::format("the products within {} are not listed.",
                                        elided(node.op_type(), 40)),
                            name);
            return;
        }
        try {
            std::optional<Workload> workload = workloadOfNode(node, values);
            if (!workload) {
                const std::string& cause =
                    values.input(node, values.input(node, 0).dims ? 1 : 0).lostAt;
                return skipped.add(
                    cause.empty()
                        ? "the shape could not be inferred from the model's inputs."
                        : fmt::format("the shape could not be inferred past an operator {}.",
                                      elided(cause, 40)),
                    name);
            }
            workload->name = validUtf8(name);
            if (!workload->recipe && !findWord(m_words, "recipe"))
                addOnce(m_notes, "The model's fp32 layers take the device's baseline. Add "
                                 "recipe=fp32 to keep them as exported.");
            addRows(*workload, !multipliesActivations(node, values));
        } catch (const InputError& error) {
            skipped.add(error.what(), name);
        }
    }

    void addRows(const Workload& exported, bool hasWeights) {
        limit::require(m_rows.size(), limit::tableRows, "layers over all input sizes",
                       m_source.name);
        const GemmView view = gemmView(exported);
        const double weights = exported.op() == Operation::Conv
                                   ? static_cast<double>(weightElements(exported.conv()))
                                   : static_cast<double>(view.batch) * static_cast<double>(view.n) *
                                         static_cast<double>(view.k);
        const auto addRow = [&](const Workload& workload, const Names& setting) {
            m_rows.push_back({toWordLine(workload), m_source.name});
            m_layers.push_back(std::make_shared<ModelLayer>(
                ModelLayer{0, joinText(setting, " "), hasWeights ? weights : 0}));
        };
        if (m_scaledBatches.empty())
            addRow(exported, m_setting);
        for (const std::int64_t batch : m_scaledBatches) {
            Workload scaled = exported;
            std::int64_t& extent = scaled.op() == Operation::Conv ? scaled.conv().batch
                                   : scaled.gemm().batch > 1      ? scaled.gemm().batch
                                                                  : scaled.gemm().m;
            if (m_exportedBatch < 1 || extent % m_exportedBatch != 0)
                throw InputError("it does not scale with the exported batch.");
            extent = checkedProduct(extent / m_exportedBatch, batch);
            Names setting = m_setting;
            if (m_scaledBatches.size() > 1)
                setting.push_back(fmt::format("batch={}", batch));
            addRow(scaled, setting);
        }
    }

    const Source& m_source;
    std::vector<Word> m_words;
    const Progress& m_progress;
    onnx::ModelProto m_model;
    std::int64_t m_opset = 1;
    std::int64_t m_exportedBatch = 0;
    std::vector<std::int64_t> m_scaledBatches; // for a model whose batch is not symbolic
    std::map<std::string, std::string> m_wordsBySymbol;
    std::map<std::string, std::vector<std::int64_t>> m_sizes; // by word
    Names m_setting; // the words that have several sizes, as they are bound now
    std::vector<SourceRow> m_rows;
    std::vector<std::shared_ptr<const ModelLayer>> m_layers; // one a row
    std::vector<std::string> m_notes;
};

} // namespace

ShapeList readOnnx(const ShapesJob& job) {
    return OnnxReader(job.source, job.words, job.progress).read();
}

} // namespace rafter
