#include "core/workload/vocabulary.h"

#include "core/base/text.h"
#include "core/workload/word_values.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

using Operations = std::vector<Operation>;

WordInfo requiredWord(std::string key, Operations operations, std::string help) {
    return {std::move(key), std::move(operations), std::move(help), "", true};
}

// `field` takes a workload, const or not, and returns the member that the word stands for.
template <typename Field>
WordRule plainRule(WordInfo info, Field field) {
    using Value = std::remove_cvref_t<decltype(field(std::declval<Workload&>()))>;
    WordRule rule{std::move(info)};
    if constexpr (std::is_enum_v<Value>)
        rule.info.choices = namesOf(Value{});
    if constexpr (std::is_same_v<Value, bool>)
        rule.info.choices = {"0", "1"};
    rule.read = [field](Workload& workload, std::string_view text) {
        if constexpr (std::is_enum_v<Value>)
            field(workload) = static_cast<Value>(readChoice(text, namesOf(Value{})));
        else if constexpr (std::is_same_v<Value, bool>)
            field(workload) = readSwitch(text);
        else if constexpr (std::is_same_v<Value, double>)
            field(workload) = readNumber(text);
        else
            field(workload) = readInteger(text);
    };
    rule.write = [field](const Workload& workload) -> std::string {
        if constexpr (std::is_enum_v<Value>)
            return nameOf(field(workload));
        else if constexpr (std::is_same_v<Value, double>)
            return fmt::format("{}", field(workload));
        else
            return std::to_string(field(workload));
    };
    if (!rule.info.required)
        rule.info.defaultValue = rule.write(Workload{});
    return rule;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): a lambda, whose argument is a member path
#define FIELD(member) [](auto& workload) -> auto& { return workload.member; }

WordRule axisRule(WordInfo info, std::int64_t ConvAxis::* field) {
    if (!info.required)
        info.defaultValue = std::to_string(ConvAxis{}.*field);
    return {std::move(info),
            [field](Workload& workload, std::string_view text) {
                if (field == &ConvAxis::size)
                    workload.conv.axes.resize(readExtents(text).size());
                readPerAxis(text, workload.conv.axes, field);
            },
            [field](const Workload& workload) { return writePerAxis(workload.conv.axes, field); }};
}

WordRule typeRule(WordInfo info, const Names& choices, std::optional<DataType> Workload::* field) {
    info.choices = choices;
    return {std::move(info),
            [=](Workload& workload, std::string_view text) {
                workload.*field = readType(text, choices);
            },
            [=](const Workload& workload) {
                const std::optional<DataType> type = workload.*field;
                const Recipe* recipe = workload.recipe;
                const bool implied =
                    recipe && !recipe->isQuantized() && type == recipe->activation.element;
                return type && !implied ? nameOf(*type) : std::string();
            }};
}

WordRule splitRule() {
    return {
        {"split", {Operation::Gemm}, "rows of each group: even, random or as in 128/0/384", "even"},
        [](Workload& workload, std::string_view text) {
            GemmShape& gemm = workload.gemm;
            if (text.find_first_of("0123456789") == text.npos) {
                gemm.split = static_cast<Split>(readChoice(text, {"even", "random"}));
                return;
            }
            gemm.split = Split::Explicit;
            gemm.explicitRows = readExtents(text, '/');
            if (gemm.groups == 1)
                gemm.groups = std::ssize(gemm.explicitRows);
        },
        [](const Workload& workload) -> std::string {
            if (workload.gemm.split == Split::Explicit)
                return writeExtents(workload.gemm.explicitRows, "/");
            return workload.gemm.split == Split::Even ? "even" : "random";
        }};
}

WordRule recipeRule() {
    using enum Operation;
    WordInfo info{"recipe",
                  {Gemm, Conv, Quantize, Kernel},
                  "element types and scales; by default the device's baseline"};
    for (const Recipe& recipe : allRecipes())
        info.choices.push_back(recipe.name);
    return {info,
            [](Workload& workload, std::string_view text) { workload.recipe = &recipeNamed(text); },
            [](const Workload& workload) { return workload.recipe ? workload.recipe->name : ""; }};
}

std::vector<WordRule> shapeRules() {
    using enum Operation;
    return {
        plainRule(requiredWord("m", {Gemm, Quantize}, "rows of the input: tokens, or samples"),
                  FIELD(gemm.m)),
        plainRule(requiredWord("n", {Gemm}, "output features"), FIELD(gemm.n)),
        plainRule(requiredWord("k", {Gemm, Quantize}, "input features"), FIELD(gemm.k)),
        plainRule({"batch", {Gemm, Conv}, "images, or independent products with their own weights"},
                  [](auto& w) -> auto& { return w.op == Conv ? w.conv.batch : w.gemm.batch; }),
        plainRule(requiredWord("cin", {Conv}, "input channels"), FIELD(conv.inChannels)),
        plainRule(requiredWord("cout", {Conv}, "output channels"), FIELD(conv.outChannels)),
        axisRule(requiredWord("size", {Conv}, "the input's 1, 2 or 3 extents, as in 56x56"),
                 &ConvAxis::size),
        axisRule(requiredWord("kernel", {Conv}, "taps: one number, or one for each axis"),
                 &ConvAxis::kernel),
        axisRule({"stride", {Conv}, "one number, or one for each axis"}, &ConvAxis::stride),
        axisRule({"pad", {Conv}, "zeros on each side; 2:0x1x1 pads the first axis in front only"},
                 &ConvAxis::padBefore),
        axisRule({"dilation", {Conv}, "one number, or one for each axis"}, &ConvAxis::dilation),
        plainRule({"groups", {Gemm, Conv}, "channel groups, or experts that share a GEMM's rows"},
                  [](auto& w) -> auto& { return w.op == Conv ? w.conv.groups : w.gemm.groups; }),
        splitRule(),
        plainRule({"rows", {Gemm}, "groups' rows back to back, or padded to the largest group"},
                  FIELD(gemm.rows)),
        plainRule({"transposed", {Conv}, "a transposed convolution"}, FIELD(conv.transposed)),
        axisRule({"output_pad", {Conv}, "extra outputs at the end of a transposed convolution"},
                 &ConvAxis::outputPad),
        plainRule({"layout", {Conv}, "channels last or first"}, FIELD(conv.layout)),
        plainRule({"lowering", {Conv}, "run a 1×1 convolution as such, or as a GEMM"},
                  FIELD(conv.lowering)),
        plainRule(requiredWord("flops", {Kernel}, "operations of one call"), FIELD(kernel.flops)),
        plainRule(requiredWord("bytes", {Kernel}, "DRAM traffic of one call"), FIELD(kernel.bytes)),
    };
}

std::vector<WordRule> observerRules() {
    const Operations observer = {Operation::Observer};
    static const Names types = {"fp32", "fp16", "bf16"};
    return {
        plainRule({"kind", observer, "what the observer tracks"}, FIELD(observer.kind)),
        {requiredWord("shape", observer, "the tensor's extents, as in 3x512x512"),
         [](Workload& w, std::string_view text) { w.observer.shape = readExtents(text); },
         [](const Workload& w) { return writeExtents(w.observer.shape); }},
        {{"dtype", observer, "the tensor's type", "fp32", false, types},
         [](Workload& w, std::string_view text) { w.observer.type = readType(text, types); },
         [](const Workload& w) { return nameOf(w.observer.type); }},
        plainRule({"scheme", observer, "with or without a fitted zero point"},
                  FIELD(observer.scheme)),
        plainRule({"qtype", observer, "the quantized type"}, FIELD(observer.quantizedType)),
        plainRule({"reduce_range", observer, "use 7 of the 8 bits"}, FIELD(observer.reduceRange)),
        {{"axis", observer, "the channel axis; -1 is the last", "0"},
         [](Workload& w, std::string_view text) {
             const std::int64_t axis = readInteger(text);
             const std::int64_t rank = std::ssize(w.observer.shape);
             w.observer.axis = axis < 0 && axis >= -rank ? axis + rank : axis;
         },
         [](const Workload& w) { return std::to_string(w.observer.axis); }},
        plainRule({"bins", observer, "of the histogram"}, FIELD(observer.bins)),
        plainRule({"momentum", observer, "the newest batch's weight in a moving average"},
                  FIELD(observer.momentum)),
        plainRule({"fake_quantize", observer, "add the quantize-and-dequantize pass"},
                  FIELD(observer.fakeQuantize)),
    };
}

std::vector<WordRule> commonRules() {
    using enum Operation;
    const Operations products = {Gemm, Conv};
    const Operations all = {Gemm, Conv, Observer, Quantize, Kernel};
    return {
        recipeRule(),
        typeRule({"in",
                  {Gemm, Conv, Quantize},
                  "the input's type before it is quantized; by default the baseline's"},
                 {"fp64", "fp32", "fp16", "bf16"}, &Workload::in),
        typeRule({"out", products,
                  "the output's type; by default the recipe's, or the baseline's if quantized"},
                 {"fp64", "fp32", "fp16", "bf16", "int32", "int8", "e4m3", "e5m2"}, &Workload::out),
        plainRule({"fast_accum", products, "accumulate fp8 in reduced precision"},
                  FIELD(fastAccumulation)),
        plainRule({"bias", products, "add a bias to each output channel"}, FIELD(bias)),
        plainRule({"act",
                   {Operation::Gemm, Operation::Conv, Operation::Observer},
                   "the activation after the bias, or before an observer"},
                  FIELD(activation)),
        plainRule({"fusion", products,
                   "scale, bias and activation in the kernel, or as passes of their own"},
                  FIELD(fusion)),
        plainRule({"quantize",
                   {Gemm, Conv, Quantize},
                   "scales are computed, known, or the input arrives quantized"},
                  FIELD(quantize)),
        plainRule({"pass", products, "forward, a gradient, or all three"}, FIELD(pass)),
        plainRule({"data", all, "the distribution of the test data"}, FIELD(data)),
        plainRule({"seed", all, "of the test data and of a random split"}, FIELD(seed)),
        plainRule({"count", all, "how often a model runs it"}, FIELD(count)),
        {{"name", all, "a label; in double quotes if it has spaces"},
         [](Workload& w, std::string_view text) { w.name = validUtf8(text); },
         [](const Workload& w) { return w.name; }},
    };
}

#undef FIELD

} // namespace

bool WordInfo::appliesTo(Operation op) const {
    return std::ranges::find(operations, op) != operations.end();
}

const std::vector<WordRule>& wordRules() {
    static const std::vector<WordRule> rules = [] {
        std::vector<WordRule> joined;
        for (const auto& part : {shapeRules(), observerRules(), commonRules()})
            joined.insert(joined.end(), part.begin(), part.end());
        return joined;
    }();
    return rules;
}

const std::vector<WordInfo>& vocabulary() {
    static const std::vector<WordInfo> infos = [] {
        std::vector<WordInfo> listed;
        for (const WordRule& rule : wordRules())
            listed.push_back(rule.info);
        return listed;
    }();
    return infos;
}

const WordRule& ruleFor(const std::string& key, Operation op) {
    for (const WordRule& rule : wordRules()) {
        if (rule.info.key == key && rule.info.appliesTo(op))
            return rule;
    }
    Names keys;
    for (const WordInfo& info : vocabulary()) {
        if (info.appliesTo(op))
            keys.push_back(info.key);
    }
    throw WordError(key, fmt::format("{} has no word '{}'.{} Its words are {}.", nameOf(op),
                                     elided(key, 40), didYouMean(key, keys), joinText(keys, ", ")));
}

} // namespace rafter
