#include "core/io/read/table/record_words.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/table/record_convolution.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/word_lists.h"
#include "core/workload/operation.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

class RecordReader : RecordCells {
public:
    explicit RecordReader(RecordCells cells) : RecordCells(std::move(cells)) {}

    std::optional<SourceRow> read() {
        if (containsText(cell("workload"), "=")) {
            row.line = splitWords(cell("workload"));
            if (!row.line.op)
                row.line.op = operation().op;
            // Beside its words, Rafter prints the GEMM view, which is no part of them.
            addOptions(true);
            return std::move(row);
        }
        const OperationSpelling spelling = operation();
        if (!spelling.op)
            return std::nullopt;
        row.line = {spelling.op, spelling.words};
        if (spelling.op == Operation::Conv)
            addConvShape(*this, spelling);
        else if (spelling.op == Operation::Gemm)
            addGemmShape(spelling);
        addOptions(false);
        return std::move(row);
    }

private:
    // Beside a product's sizes, a type such as "attention" only says where the layer is.
    std::optional<OperationSpelling> typeAsOperation(std::string_view field) const {
        std::optional<OperationSpelling> spelling = findOperation(cell(field));
        const bool isFused =
            spelling && spelling->op && rulesOf(*spelling->op).kind == OperationKind::Fused;
        return isFused && fusedOperation() != spelling->op ? std::nullopt : spelling;
    }

    std::optional<Operation> fusedOperation() const {
        if (has("m") || has("n") || has("k") || has("mnk") || has("mkn") || has("flops"))
            return std::nullopt;
        return has("heads")     ? std::optional(Operation::Attention)
               : has("topk")    ? std::optional(Operation::Moe)
               : has("devices") ? std::optional(Operation::AllReduce)
                                : std::nullopt;
    }

    OperationSpelling operation() const {
        using enum Operation;
        if (has("op")) {
            if (const auto spelling = findOperation(cell("op")))
                return *spelling;
            throw InputError(fmt::format("Unknown operation '{}'.{} The operations are {}.",
                                         elided(cell("op"), 40),
                                         didYouMean(cell("op"), namesOf(Operation{})),
                                         joinText(namesOf(Operation{}), ", ")));
        }
        for (const std::string_view field : {"type", "kind"}) {
            if (const auto spelling = typeAsOperation(field))
                return *spelling;
        }
        if (containsText(squashed(cell("type")), "conv"))
            throw InputError(
                fmt::format("The type '{}' is no convolution that Rafter knows. Write conv2d, "
                            "conv_transpose2d or depthwise_conv2d, or their 1d or 3d forms.",
                            elided(cell("type"), 40)));
        const bool hasSize = has("size") || has("square") || has("size_h") || has("size_w");
        const bool hasProduct = has("m") || has("n") || has("k") || has("mnk") || has("mkn");
        // A table of several kinds of kernel writes 0 for the sizes that one lacks.
        if (value("m") == "0" && value("n") == "0" && value("k") == "0")
            return has("flops") && has("bytes") ? OperationSpelling{Kernel} : OperationSpelling{};
        if (hasSize && (hasTaps() || has("cin")))
            return {Conv};
        if (hasProduct || has("cin") || has("cout") || containsText(cell("workload"), "k="))
            return {hasTaps() && has("cin") ? Conv : Gemm};
        if (const std::optional<Operation> fused = fusedOperation())
            return {fused};
        if (has("flops") || has("bytes"))
            return {Kernel};
        if (has("shape") && (has("kind") || findWord(supplied, "kind")))
            return {Observer};
        if (has("shape") || has("size"))
            throw InputError("The order of the sizes is ambiguous. Name the column MxNxK or MxKxN, "
                             "or add an op column.");
        return {Gemm};
    }

    // Beside m, a batch counts independent products, unless they share a layer's weights.
    void addBatchToRows(const OperationSpelling& spelling) {
        const std::optional<std::int64_t> m = parseInteger(value("m"));
        const std::optional<std::int64_t> batch = parseInteger(value("batch"));
        if (spelling.isBatched || !m || !batch || *m < 1 || *batch < 2)
            return;
        if (const std::optional<std::int64_t> tokens = parseInteger(value("tokens"));
            tokens && checkedProduct(*batch, *tokens) == *m) {
            row.rowsPerImage = *tokens;
            addOnce(notes, "Where m is batch × tokens, the batch was not counted a second time.");
        } else if (spelling.isLayer) {
            row.rowsPerImage = *m;
            add("m", std::to_string(checkedProduct(*batch, *m)));
            addOnce(notes, "A linear layer has one matrix of weights, so its rows are batch × m. "
                           "For independent products, give them the op bmm.");
        }
    }

    void addGemmShape(const OperationSpelling& spelling) {
        const bool isBatched = spelling.isBatched;
        for (const std::string_view order : {"mnk", "mkn"}) {
            const std::string sizes = value(order);
            const std::vector<std::string_view> parts = splitText(sizes, 'x');
            if (!sizes.empty() && parts.size() != 3)
                throw InputError(fmt::format("'{}' is not three sizes.", elided(sizes, 40)));
            for (std::size_t index = 0; index < parts.size(); ++index)
                add(std::string(1, order[index]), std::string(parts[index]));
        }
        if (isBatched && !has("m"))
            add("m", value("tokens"));
        // A linear layer among convolutions: its batch is images, which share the weights.
        const bool isLayer = has("tokens") || (has("cin") && has("batch"));
        if (!has("m") && isLayer && !isBatched) {
            if (has("batch") && !has("cin"))
                addOnce(notes, "Rows with a batch and tokens were read as linear layers, with m = "
                               "batch × tokens. For independent products, give them the op bmm.");
            row.rowsPerImage = checkedProduct(integer("tokens"),
                                              checkedProduct(integer("size_h"), integer("size_w")));
            add("m", std::to_string(checkedProduct(row.rowsPerImage, integer("batch"))));
        }
        addBatchToRows(spelling);
        add("m", value("m"));
        add("n", value(has("n") ? "n" : "cout"));
        add("k", value(has("k") ? "k" : "cin"));
    }

    void addRecipe() {
        const std::string_view text = recipeCellOf(table, record);
        const std::vector<Word> words = recipeWords(text);
        const bool isElementType =
            hasDigit(text) &&
            containsAny(lowerCase(text), {"int", "fp", "float", "bf", "e4m3", "e5m2", "f8", "f4"});
        if (words.empty() && (has("recipe") || has("dtype") || isElementType))
            add("recipe", std::string(text));
        else if (words.empty() && has("type") && !typeAsOperation("type"))
            addOnce(notes, "Some values in the column 'type' are no operation or data type that "
                           "Rafter knows, so those rows were read by their sizes alone.");
        if (isPlainFp8(text) && !findWord(supplied, "recipe"))
            addOnce(notes, plainFp8Note);
        addMissingWords(row.line.words, words);
    }

    bool isBiasLength(std::string_view text) const {
        const std::optional<double> length = table.numbers.read(text, true);
        return length > 1 &&
               length == parseNumber(wordValue(wordValue("n").empty() ? "cout" : "n"));
    }

    void addOptions(bool besideWords) {
        const Operation op = row.line.op.value_or(Operation::Gemm);
        add("name", std::string(has("name") || besideWords ? cell("name") : cell("workload")));
        if (op == Operation::Kernel && !besideWords)
            add("name", std::string(cell("kernel")));
        for (const WordInfo& word : wordsOf(op)) {
            const std::string& key = word.key;
            if (!has(key) || key == "recipe" || key == "provider" || !wordValue(key).empty() ||
                (besideWords && (word.required || key == "batch")) ||
                (key == "batch" && row.rowsPerImage > 0) || key == "kernel")
                continue;
            if (key == "bias" && hasDigit(cell(key)) && isBiasLength(cell(key)))
                add(key, "1");
            else if (key == "fusion" && hasDigit(cell(key)))
                addOnce(notes,
                        "Ignored the column 'fusion', whose values must be fused or unfused.");
            else if (key == "dtype" && !recipeWords(cell(key)).empty())
                add(key, recipeWords(cell(key)).front().value);
            else
                add(key, key == "pass" ? passName(cell(key)) : value(key));
        }
        if (hasWord(op, "recipe"))
            addRecipe();
    }
};

} // namespace

std::string_view recipeCellOf(const TextTable& table, const TableRecord& record) {
    for (const std::string_view field : {"recipe", "dtype"}) {
        if (const std::string_view text = table.cell(record, field); !text.empty())
            return text;
    }
    return table.cell(record, "type");
}

std::optional<SourceRow> wordsOfRecord(const TextTable& table, const TableRecord& record,
                                       const std::vector<Word>& supplied,
                                       std::vector<std::string>& notes) {
    return RecordReader({table, record, supplied, notes}).read();
}

} // namespace rafter
