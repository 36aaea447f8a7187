#include "cpu/product/dnnl_kernel.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace rafter::library {
namespace {

using Type = dnnl::memory::data_type;

dnnl::stream& stream() {
    static dnnl::stream only(engine());
    return only;
}

dnnl::memory over(const Tensor& tensor, const void* data) {
    return {tensor, engine(), const_cast<void*>(data)};
}

dnnl::memory holding(const Tensor& tensor, const void* values) {
    dnnl::memory memory(tensor, engine());
    std::memcpy(memory.get_data_handle(), values, tensor.get_size());
    return memory;
}

std::vector<std::byte> reordered(const Tensor& from, const std::byte* data, const Tensor& to) {
    std::vector<std::byte> result(to.get_size());
    dnnl::memory source = over(from, data);
    dnnl::memory target = over(to, result.data());
    dnnl::reorder(source, target).execute(stream(), source, target);
    stream().wait();
    return result;
}

class DnnlKernel : public Kernel {
public:
    DnnlKernel(const dnnl::primitive_desc_base& description, const Roles& roles)
        : m_primitive(description.get()), m_name(description.impl_info_str()) {
        const auto argument = [&](int role, std::int64_t& bytes) {
            return role == 0
                       ? nullptr
                       : bind(role, description.query_md(dnnl::query::exec_arg_md, role), bytes);
        };
        m_left = argument(roles.left, m_sizes.left);
        m_right = argument(roles.right, m_sizes.right);
        m_output = argument(roles.output, m_sizes.output);
        if (description.scratchpad_desc().get_size() > 0)
            m_workspace =
                bind(DNNL_ARG_SCRATCHPAD, description.scratchpad_desc(), m_sizes.workspace);
    }

    void setAttributes(const Attributes& attributes) {
        for (const auto& [role, memory] : attributes.constants)
            add(role, memory);
        if (attributes.leftScaleArgument != 0)
            m_leftScales =
                bind(attributes.leftScaleArgument, attributes.leftScales, m_sizes.leftScales);
    }

    void setWeights(const Tensor& plain, const Tensor& packed) {
        m_plainWeights = plain;
        m_packedWeights = packed;
    }

    std::string name() const override { return m_name; }
    Sizes sizes() const override { return m_sizes; }

    // Through the C interface, since the C++ one builds a table of arguments on every call.
    void run(const Call& call) override {
        point(m_left, call.left);
        point(m_right, call.right);
        point(m_output, call.output);
        point(m_leftScales, call.leftScales);
        point(m_workspace, call.workspace);
        dnnl::error::wrap_c_api(dnnl_primitive_execute(m_primitive.get(), stream().get(),
                                                       static_cast<int>(m_arguments.size()),
                                                       m_arguments.data()),
                                "dnnl_primitive_execute failed");
        stream().wait();
    }

    std::vector<std::byte> pack(const std::byte* weights) const override {
        return reordered(m_plainWeights, weights, m_packedWeights);
    }
    std::vector<std::byte> unpack(const std::byte* packed) const override {
        return reordered(m_packedWeights, packed, m_plainWeights);
    }

private:
    dnnl_memory_t add(int role, const dnnl::memory& memory) {
        m_arguments.push_back({role, m_memories.emplace_back(memory).get()});
        return memory.get();
    }
    dnnl_memory_t bind(int role, const Tensor& tensor, std::int64_t& bytes) {
        bytes = static_cast<std::int64_t>(tensor.get_size());
        return add(role, over(tensor, nullptr));
    }

    static void point(dnnl_memory_t memory, const void* data) {
        if (memory)
            dnnl_memory_set_data_handle(memory, const_cast<void*>(data));
    }

    dnnl::primitive m_primitive;
    std::string m_name;
    Sizes m_sizes;
    Tensor m_plainWeights;
    Tensor m_packedWeights;
    std::vector<dnnl::memory> m_memories;
    std::vector<dnnl_exec_arg_t> m_arguments;
    dnnl_memory_t m_left = nullptr;
    dnnl_memory_t m_right = nullptr;
    dnnl_memory_t m_output = nullptr;
    dnnl_memory_t m_leftScales = nullptr;
    dnnl_memory_t m_workspace = nullptr;
};

// With the output's rank, and its extent in one dimension or none.
Tensor broadcastAlong(const Dims& output, int dimension) {
    Dims dims(output.size(), 1);
    if (dimension >= 0)
        dims[dimension] = output[dimension];
    return plainTensor(dims, Type::f32);
}

int appendBinary(dnnl::post_ops& steps, dnnl::algorithm algorithm, const Tensor& operand) {
    steps.append_binary(algorithm, operand);
    return DNNL_ARG_ATTR_MULTIPLE_POST_OP(steps.len() - 1) | DNNL_ARG_SRC_1;
}

std::vector<float> dividedBy(std::vector<float> values, float divisor) {
    for (float& value : values)
        value /= divisor;
    return values;
}

} // namespace

const dnnl::engine& engine() {
    static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
    return cpu;
}

Type typeOf(DataType type) {
    switch (type) {
    case DataType::Fp32:
        return Type::f32;
    case DataType::Fp16:
        return Type::f16;
    case DataType::Bf16:
        return Type::bf16;
    case DataType::Int32:
        return Type::s32;
    case DataType::Int8:
        return Type::s8;
    default:
        return Type::undef;
    }
}

Type leftTypeOf(DataType type) {
    return type == DataType::Int8 ? Type::u8 : typeOf(type);
}

Tensor plainTensor(const Dims& dims, Type type, std::vector<int> order) {
    if (order.empty()) {
        order.resize(dims.size());
        std::iota(order.begin(), order.end(), 0);
    }
    Dims strides(dims.size());
    dnnl::memory::dim stride = 1;
    for (auto dimension = order.rbegin(); dimension != order.rend(); ++dimension) {
        strides[*dimension] = stride;
        stride *= dims[*dimension];
    }
    return {dims, type, strides};
}

std::vector<int> orderWithLast(std::size_t rank, int innermost) {
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    order.erase(order.begin() + innermost);
    order.push_back(innermost);
    return order;
}

Tensor anyLayout(const Dims& dims, Type type) {
    return {dims, type, dnnl::memory::format_tag::any};
}

Attributes::Attributes(const Request& request, const Dims& output, int channelDimension,
                       int weightMask) {
    const Chain& chain = request.chain;
    const Tensor perChannel = plainTensor({output[channelDimension]}, Type::f32);
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    for (const auto& [role, zeroPoint] : {std::pair(DNNL_ARG_SRC, request.types.leftZeroPoint),
                                          {DNNL_ARG_DST, chain.outputZeroPoint}}) {
        if (zeroPoint == 0)
            continue;
        expectZeroPoint(attributes, role);
        constants[DNNL_ARG_ATTR_ZERO_POINTS | role] =
            holding(plainTensor({1}, Type::s32), &zeroPoint);
    }

    // ReLU commutes with the output's scale, which therefore folds into the constants.
    const std::vector<float> scales = dividedBy(chain.channelScales, chain.outputScale);
    std::vector<float> offsets = dividedBy(chain.bias, chain.outputScale);
    if (!scales.empty()) {
        if (const int role =
                setChannelScales(attributes, scales, weightMask, 1 << channelDimension))
            constants[role] = holding(perChannel, scales.data());
    }

    dnnl::post_ops steps;
    if (chain.leftScales == LeftScales::Tensor) {
        leftScaleArgument = expectInputScale(attributes);
        leftScales = plainTensor({1}, Type::f32);
    }
    if (chain.leftScales != LeftScales::None && leftScaleArgument == 0) {
        const bool byRow = chain.leftScales == LeftScales::Row;
        leftScales = broadcastAlong(output, byRow ? channelDimension - 1 : -1);
        leftScaleArgument = appendBinary(steps, dnnl::algorithm::binary_mul, leftScales);
    }

    const Tensor channels = broadcastAlong(output, channelDimension);
    if (!offsets.empty() && steps.len() > 0) {
        constants[appendBinary(steps, dnnl::algorithm::binary_add, channels)] =
            holding(channels, offsets.data());
    } else if (!offsets.empty()) {
        if (!scalesComeWithCall && !scales.empty())
            std::ranges::transform(offsets, scales, offsets.begin(), std::divides());
        bias = channelDimension + 1 == std::ssize(output) ? channels : perChannel;
        constants[DNNL_ARG_BIAS] = holding(bias, offsets.data());
    }
    if (chain.relu)
        appendRelu(steps);
    attributes.set_post_ops(steps);
}

std::shared_ptr<Kernel> makeKernel(const dnnl::primitive_desc& description, const Request& request,
                                   const Attributes& attributes, const Roles& roles,
                                   const Tensor& plainWeights) {
    if (!description)
        return nullptr;
    const std::string name = description.impl_info_str();
    if (!request.allowReference && (name.starts_with("ref") || name.find("+ref") != name.npos))
        return nullptr;
    const auto kernel = std::make_shared<DnnlKernel>(description, roles);
    kernel->setAttributes(attributes);
    kernel->setWeights(plainWeights, description.query_md(dnnl::query::exec_arg_md, roles.packed));
    return kernel;
}

std::shared_ptr<Kernel> makeReorder(const Tensor& from, const Tensor& to) {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return std::make_shared<DnnlKernel>(
        dnnl::reorder::primitive_desc(engine(), from, engine(), to, attributes),
        Roles{DNNL_ARG_FROM, 0, DNNL_ARG_TO});
}

std::shared_ptr<Kernel> makeTranspose(DataType type, std::int64_t items, std::int64_t rows,
                                      std::int64_t columns) {
    // Not every version knows the fp8 types, and only their size matters.
    const Type element = bitsOf(type) == 8 ? Type::s8 : typeOf(type);
    const Dims dims{items, rows, columns};
    try {
        return makeReorder(plainTensor(dims, element), plainTensor(dims, element, {0, 2, 1}));
    } catch (const dnnl::error&) {
        return nullptr;
    }
}

} // namespace rafter::library
