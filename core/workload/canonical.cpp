#include "core/base/text.h"
#include "core/base/units.h"
#include "core/workload/vocabulary.h"
#include "core/workload/word_values.h"

#include <fmt/format.h>

// From workloads back to words and labels.
namespace rafter {
namespace {

void appendValue(std::string& text, const std::string& value) {
    if (value.find_first_of(" \t\r\n\"") == std::string::npos) {
        text += value;
        return;
    }
    text += '"';
    for (const char letter : value) {
        if (letter == '"' || letter == '\\' || letter == '\n')
            text += '\\';
        text += letter == '\n' ? 'n' : letter;
    }
    text += '"';
}

template <typename Visit>
void forEachWord(const Workload& workload, Visit visit) {
    for (const WordRule& rule : wordRules()) {
        if (!rule.info.appliesTo(workload.op))
            continue;
        const std::string value = rule.write(workload);
        // An observer's kind is what tells it from the others, so it is always spelt out.
        if (!value.empty() && (value != rule.info.defaultValue || rule.info.key == "kind"))
            visit(rule.info.key, value);
    }
}

std::string wordsOf(const Workload& workload, bool withNameAndCount) {
    std::string text = nameOf(workload.op);
    forEachWord(workload, [&](const std::string& key, const std::string& value) {
        if (!withNameAndCount && (key == "name" || key == "count"))
            return;
        text.append(" ").append(key).append("=");
        appendValue(text, value);
    });
    return text;
}

std::string convLabel(const ConvShape& conv) {
    std::vector<std::int64_t> input = {conv.batch, conv.inChannels};
    std::vector<std::int64_t> kernel;
    for (const ConvAxis& axis : conv.axes) {
        input.push_back(axis.size);
        kernel.push_back(axis.kernel);
    }
    const std::string stride = writePerAxis(conv.axes, &ConvAxis::stride);
    return fmt::format("{}{} conv {}→{}", writeExtents(kernel, "×"),
                       stride == "1" ? "" : "/" + stride, writeExtents(input, "×"),
                       conv.outChannels);
}

} // namespace

WordLine toWordLine(const Workload& workload) {
    WordLine line{workload.op};
    forEachWord(workload, [&](const std::string& key, const std::string& value) {
        line.words.push_back({key, value});
    });
    return line;
}

std::string toWords(const Workload& workload) {
    return wordsOf(workload, true);
}

std::string caseKey(const Workload& workload) {
    return wordsOf(workload, false);
}

std::string labelOf(const Workload& workload) {
    if (!workload.name.empty())
        return workload.name;
    const GemmShape& gemm = workload.gemm;
    switch (workload.op) {
    case Operation::Gemm:
        return fmt::format("{}{}×{}×{}{}", gemm.batch > 1 ? fmt::format("{} of ", gemm.batch) : "",
                           gemm.m, gemm.n, gemm.k,
                           gemm.groups > 1 ? fmt::format(" in {} groups", gemm.groups) : "");
    case Operation::Conv:
        return convLabel(workload.conv);
    case Operation::Observer:
        return nameOf(workload.observer.kind) + " " + writeExtents(workload.observer.shape, "×");
    case Operation::Quantize:
        return fmt::format("quantize {}×{}", gemm.m, gemm.k);
    case Operation::Kernel:
        break;
    }
    return "kernel of " + formatQuantity(workload.kernel.flops, "FLOP");
}

} // namespace rafter
