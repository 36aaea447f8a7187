#include "core/io/read/onnx/onnx_graph.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/omissions.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

namespace rafter {
namespace {

// A model may hold products that its main graph's list of nodes does not show.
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

// A model that was exported without its weights has them among its inputs.
bool storesWeights(const onnx::GraphProto& graph) {
    return graph.initializer_size() > 0 ||
           std::any_of(graph.node().begin(), graph.node().end(), [](const onnx::NodeProto& node) {
               const onnx::AttributeProto* value = findAttribute(node, "value");
               return node.op_type() == "Constant" && value && value->t().dims_size() > 1;
           });
}

class GraphWalker {
public:
    GraphWalker(const onnx::ModelProto& model, const OnnxBinding& binding, const Progress& progress,
                Names& notes)
        : m_model(model), m_binding(binding), m_progress(progress), m_notes(notes) {
        for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
            if (set.domain().empty() || set.domain() == "ai.onnx")
                m_opset = set.version();
        }
    }

    std::vector<OnnxProduct> walk(const std::map<std::string, bool>& switches) {
        const bool inputsAreActivations = storesWeights(m_model.graph());
        for (const onnx::ValueInfoProto* input : realInputsOf(m_model)) {
            OnnxValue& value = m_values[input->name()] = declaredValue(*input, m_binding);
            value.origin = originOfNew(input->name(), value, inputsAreActivations);
            if (const auto given = switches.find(input->name()); given != switches.end())
                value.contents = std::vector{given->second ? 1.0 : 0.0};
        }
        walkGraph(m_model.graph());
        Names omissions;
        m_skipped.appendTo(omissions, "node", "nodes");
        for (const std::string& note : omissions)
            addOnce(m_notes, note);
        return std::move(m_products);
    }

private:
    void walkGraph(const onnx::GraphProto& graph) {
        for (const onnx::TensorProto& tensor : graph.initializer()) {
            OnnxValue& value = m_values[tensor.name()] = valueOfTensor(tensor);
            value.origin = originOfNew(tensor.name(), value, false);
        }
        std::map<std::string_view, const onnx::ValueInfoProto*> declared;
        for (const onnx::ValueInfoProto& info : graph.value_info())
            declared[info.name()] = &info;
        for (int index = 0; index < graph.node_size(); ++index) {
            if (m_progress && index % 256 == 0)
                m_progress(static_cast<double>(index) / graph.node_size());
            const onnx::NodeProto& node = graph.node(index);
            if (walkChosenBranch(node))
                continue;
            addProduct(node);
            inferOutputs(node, m_opset, m_values);
            for (const std::string& output : node.output()) {
                if (const auto info = declared.find(output);
                    info != declared.end() && !m_values[output].dims)
                    m_values[output] = declaredValue(*info->second, m_binding);
            }
            traceOrigins(node, m_values);
        }
    }

    // Returns false unless the node is an If whose condition is known.
    bool walkChosenBranch(const onnx::NodeProto& node) {
        const auto& condition = m_values.input(node, 0).contents;
        if (node.op_type() != "If" || !condition || condition->size() != 1)
            return false;
        const onnx::AttributeProto* branch =
            findAttribute(node, condition->front() != 0 ? "then_branch" : "else_branch");
        if (!branch || branch->g().output_size() != node.output_size())
            return false;
        walkGraph(branch->g());
        for (int index = 0; index < node.output_size(); ++index)
            m_values[node.output(index)] = m_values[branch->g().output(index).name()];
        return true;
    }

    void addProduct(const onnx::NodeProto& node) {
        const std::string& name =
            node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
        if (!isOnnxProduct(node.op_type())) {
            if (hidesProducts(node, m_model))
                m_skipped.add(fmt::format("the products within {} are not listed.",
                                          elided(node.op_type(), 40)),
                              name);
            return;
        }
        try {
            if (std::optional<OnnxProduct> product = productOfNode(node, m_values, m_notes)) {
                product->workload.name = validUtf8(name);
                m_products.push_back(std::move(*product));
                return;
            }
            const std::string& cause =
                m_values.input(node, m_values.input(node, 0).dims ? 1 : 0).lostAt;
            m_skipped.add(cause.empty()
                              ? "the shape could not be inferred from the model's inputs."
                              : fmt::format("the shape could not be inferred past an operator {}.",
                                            elided(cause, 40)),
                          name);
        } catch (const InputError& error) {
            m_skipped.add(error.what(), name);
        }
    }

    const onnx::ModelProto& m_model;
    const OnnxBinding& m_binding;
    const Progress& m_progress;
    Names& m_notes;
    std::int64_t m_opset = 1;
    OnnxValues m_values;
    Omissions m_skipped{100};
    std::vector<OnnxProduct> m_products;
};

} // namespace

std::vector<const onnx::ValueInfoProto*> realInputsOf(const onnx::ModelProto& model) {
    std::set<std::string_view> weights;
    for (const onnx::TensorProto& tensor : model.graph().initializer())
        weights.insert(tensor.name());
    std::vector<const onnx::ValueInfoProto*> inputs;
    for (const onnx::ValueInfoProto& input : model.graph().input()) {
        if (!weights.contains(input.name()))
            inputs.push_back(&input);
    }
    return inputs;
}

bool isOnnxSwitch(const onnx::ValueInfoProto& input) {
    const OnnxValue value = declaredValue(input, {});
    return value.type == onnx::TensorProto::BOOL && value.dims && value.dims->size() < 2 &&
           onnxElementCount(*value.dims) == 1;
}

std::vector<OnnxProduct> productsOfGraph(const onnx::ModelProto& model, const OnnxBinding& binding,
                                         const std::map<std::string, bool>& switches,
                                         const Progress& progress, Names& notes) {
    return GraphWalker(model, binding, progress, notes).walk(switches);
}

} // namespace rafter
