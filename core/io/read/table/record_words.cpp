#include "core/io/read/table/record_words.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/text/extents_text.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/word_lists.h"
#include "core/workload/operation.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

class RecordReader {
public:
    RecordReader(const TextTable& table, const TableRecord& record,
                 const std::vector<Word>& supplied, std::vector<std::string>& notes)
        : m_table(table), m_record(record), m_supplied(supplied), m_notes(notes) {}

    std::optional<SourceRow> read() {
        if (containsText(cell("workload"), "=")) {
            m_row.line = splitWords(cell("workload"));
            if (!m_row.line.op)
                m_row.line.op = operation().op;
            // Beside its words, Rafter prints the GEMM view, which is no part of them.
            addOptions(true);
            return std::move(m_row);
        }
        const OperationSpelling spelling = operation();
        if (!spelling.op)
            return std::nullopt;
        m_row.line = {spelling.op, spelling.words};
        if (spelling.op == Operation::Conv)
            addConvShape(spelling);
        else if (spelling.op == Operation::Gemm)
            addGemmShape(spelling);
        addOptions(false);
        return std::move(m_row);
    }

private:
    std::string_view cell(std::string_view field) const { return m_table.cell(m_record, field); }
    bool has(std::string_view field) const { return !cell(field).empty(); }

    void add(const std::string& key, const std::string& value) {
        if (!value.empty())
            addMissingWords(m_row.line.words, {{key, value}});
    }

    // What is no number stays as it is: it may be a list or a range, or earn its own message.
    std::string value(std::string_view field) const {
        const std::string_view text = cell(field);
        if (text.empty())
            return {};
        const FieldColumn& column = m_table.columns.fields.find(field)->second;
        if (column.type == ColumnType::Extents)
            return extentsOfCell(text, field, m_table.numbers);
        if (column.type == ColumnType::Text)
            return std::string(text.ends_with(".0") && text.size() == 3 ? text.substr(0, 1) : text);
        const bool whole = column.type == ColumnType::Whole;
        if (const std::optional<double> number = m_table.numbers.read(text, whole); number && whole)
            return asWholeNumber(*number) ? fmt::format("{:.0f}", *number) : std::string(text);
        else if (number)
            return fmt::format("{}", *number * column.scale);
        if (m_table.separator != ',' && parseGroupedNumber(text, ','))
            throw InputError(
                fmt::format("{}='{}' is not a whole number.", field, elided(text, 40)));
        return std::string(
            text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text);
    }

    std::int64_t integer(std::string_view field) const {
        const std::string text = value(field);
        const std::optional<std::int64_t> number = text.empty() ? 1 : parseInteger(text);
        if (!number || *number < 1)
            throw InputError(fmt::format("{} must be one whole number above 0, not '{}'.", field,
                                         elided(text, 40)));
        return *number;
    }

    bool hasTaps() const {
        return has("kernel_h") || has("kernel_w") || hasDigit(cell("kernel").substr(0, 2));
    }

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
        if (has("shape") && (has("kind") || findWord(m_supplied, "kind")))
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
            m_row.rowsPerImage = *tokens;
            addOnce(m_notes, "Where m is batch × tokens, the batch was not counted a second time.");
        } else if (spelling.isLayer) {
            m_row.rowsPerImage = *m;
            add("m", std::to_string(checkedProduct(*batch, *m)));
            addOnce(m_notes, "A linear layer has one matrix of weights, so its rows are batch × m. "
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
                addOnce(m_notes,
                        "Rows with a batch and tokens were read as linear layers, with m = "
                        "batch × tokens. For independent products, give them the op bmm.");
            m_row.rowsPerImage = checkedProduct(
                integer("tokens"), checkedProduct(integer("size_h"), integer("size_w")));
            add("m", std::to_string(checkedProduct(m_row.rowsPerImage, integer("batch"))));
        }
        addBatchToRows(spelling);
        add("m", value("m"));
        add("n", value(has("n") ? "n" : "cout"));
        add("k", value(has("k") ? "k" : "cin"));
    }

    // From one column, or from one an axis. An axis without its column takes `fallback`.
    std::string perAxis(const std::string& key, std::size_t axes,
                        const std::string& fallback) const {
        std::vector<std::string> parts;
        for (const char* axis : {"_d", "_h", "_w"}) {
            if (has(key + axis))
                parts.push_back(value(key + axis));
        }
        // With a whole kernel given, a lone "s" is more likely a stride than a filter's width.
        if (key == "kernel" && has(key) && hasDigit(cell(key).substr(0, 2)) && !parts.empty())
            throw InputError("The kernel is given both whole and by axis (r, s, x or y). Remove or "
                             "rename one of the columns.");
        if (parts.empty())
            return key == "kernel" && !hasTaps() ? "" : value(key);
        if (axes == 0 || parts.size() == axes)
            return joinText(parts, "x");
        if (fallback.empty())
            throw InputError(fmt::format("The input has {} axes, but {} is given for {}. Add the "
                                         "missing column.",
                                         axes, key, parts.size()));
        parts.clear();
        for (const char* axis : {"_d", "_h", "_w"})
            parts.push_back(has(key + axis) ? value(key + axis) : fallback);
        parts.erase(parts.begin(), parts.end() - static_cast<int>(std::min<std::size_t>(axes, 3)));
        return joinText(parts, "x");
    }

    // `axes` is 0 unless the operation or a column tells. Other tools write 224 for a square, and
    // put the channels among the extents.
    void requireClearAxes(const std::string& size, std::int64_t axes) const {
        const std::vector<std::string_view> parts = splitText(size, 'x');
        const bool isWhole = has("square") || (has("size") && size == value("size"));
        if (axes > 0 && isWhole && parts.size() > 1 && std::ssize(parts) != axes)
            throw InputError(fmt::format("The size '{}' has {} extents, but the convolution has {} "
                                         "axes. Give it without the batch and the channels.",
                                         elided(size, 40), parts.size(), axes));
        if (axes > 0)
            return;
        const bool isOwnWord =
            has("size") &&
            squashed(m_table.header[m_table.columns.fields.at("size").index]) == "size";
        if (parts.size() == 1 && isOwnWord)
            addOnce(m_notes, "A size of one number was read as a 1-D input. For a square write "
                             "56x56, or give the op conv2d.");
        else if (parts.size() == 1)
            throw InputError(
                fmt::format("The input size {0} is ambiguous: it may be a length or a square. "
                            "Write {0}x{0}, or add an op column with conv1d or conv2d.",
                            elided(size, 40)));
        if (parts.size() == 3 && isWhole && !isOwnWord &&
            (parts.front() == value("cin") || parts.back() == value("cin")))
            throw InputError(fmt::format("The size '{}' is ambiguous: it may include the channels. "
                                         "Leave them out, or add an op column with conv3d.",
                                         elided(size, 40)));
    }

    // Beside m, n may be the implicit GEMM's or, as in cuDNN, the batch.
    void checkBatchBesideGemmView() {
        if (!has("m") || !has("n") || !wordValue("batch").empty() || findWord(m_supplied, "batch"))
            return;
        if (checkedProduct(integer("n"), integer("groups")) != integer("cout"))
            throw InputError(
                "Beside m, the column n is ambiguous. If it is the batch, name it batch.");
        addOnce(m_notes, "The convolutions have no batch column, and were read with batch=1; "
                         "their m, n and k are not used. Add batch=N for another.");
    }

    std::string inputSize(int namedAxes) const {
        std::string size = has("square") ? value("square") : perAxis("size", 0, "");
        const std::int64_t axes = has("dims")     ? integer("dims")
                                  : namedAxes > 0 ? namedAxes
                                  : has("square") ? 2
                                                  : 0;
        if (axes == 2 && has("size_d") && integer("size_d") == 1 && has("size_h") && has("size_w"))
            return value("size_h") + "x" + value("size_w");
        if (!size.empty())
            requireClearAxes(size, axes);
        if (!size.empty() && !containsText(size, "x") && axes <= 3)
            return joinText(std::vector(std::max<std::int64_t>(axes, 1), size), "x");
        return size;
    }

    void addConvShape(const OperationSpelling& spelling) {
        if (!has("cin") && has("m") && has("k") && has("n")) {
            addOnce(m_notes, "For convolutions, M, K and N were read as torchao writes them: "
                             "batch, input channels and output channels.");
            add("batch", value("m"));
            add("cin", value("k"));
            add("cout", value("n"));
        }
        // As cuDNN names them, N is the batch and K the filters.
        add("batch", value(has("batch") || has("m") ? "batch" : "n"));
        checkBatchBesideGemmView();
        add("cin", value("cin"));
        if (spelling.isDepthwise && !has("groups"))
            add("groups", std::string(wordValue("cin")));
        add("cout", value(has("cout") || has("m") ? "cout" : "k"));
        const std::string size = inputSize(spelling.spatialAxes);
        const std::size_t axes = size.empty() ? 0 : std::ranges::count(size, 'x') + 1;
        add("size", size);
        if (has("cout") && has("k") && !has("m") && !has("kernel") && !has("kernel_h"))
            throw InputError("Beside the output channels, k is ambiguous, and so would s be. Name "
                             "the columns kernel and stride.");
        add("kernel", perAxis("kernel", axes, ""));
        add("stride", perAxis("stride", axes, "1"));
        add("dilation", perAxis("dilation", axes, "1"));
        const std::string pad = perAxis("pad", axes, "0");
        if (pad == "same")
            addSamePadding();
        add("pad", pad == "valid" ? "0" : pad);
    }

    void addSamePadding() {
        const bool isTransposed = wordValue("transposed") == "1" ||
                                  isListed(lowerCase(value("transposed")), "1 true yes");
        Names pads;
        Names outputPads;
        const std::vector<std::string_view> sizes = splitText(wordValue("size"), 'x');
        for (std::size_t index = 0; index < sizes.size(); ++index) {
            const auto onAxis = [&](std::string_view key) {
                const std::vector<std::string_view> parts = splitText(wordValue(key), 'x');
                return parseInteger(parts[std::min(index, parts.size() - 1)]).value_or(1);
            };
            ConvAxis axis{onAxis("size"),    onAxis("kernel"), onAxis("stride"), 0, 0,
                          onAxis("dilation")};
            (isTransposed ? padTransposedAsSame : padAsSame)(axis);
            pads.push_back(fmt::format("{}:{}", axis.padBefore, axis.padAfter));
            outputPads.push_back(std::to_string(axis.outputPad));
        }
        add("pad", joinText(pads, "x"));
        if (isTransposed)
            add("output_pad", joinText(outputPads, "x"));
    }

    std::string_view wordValue(std::string_view key) const {
        const Word* word = findWord(m_row.line.words, key);
        return word ? std::string_view(word->value) : std::string_view();
    }

    void addRecipe() {
        const std::string_view text = recipeCellOf(m_table, m_record);
        const std::vector<Word> words = recipeWords(text);
        const bool isElementType =
            hasDigit(text) &&
            containsAny(lowerCase(text), {"int", "fp", "float", "bf", "e4m3", "e5m2", "f8", "f4"});
        if (words.empty() && (has("recipe") || has("dtype") || isElementType))
            add("recipe", std::string(text));
        else if (words.empty() && has("type") && !typeAsOperation("type"))
            addOnce(m_notes, "Some values in the column 'type' are no operation or data type that "
                             "Rafter knows, so those rows were read by their sizes alone.");
        if (isPlainFp8(text) && !findWord(m_supplied, "recipe"))
            addOnce(m_notes, plainFp8Note);
        addMissingWords(m_row.line.words, words);
    }

    bool isBiasLength(std::string_view text) const {
        const std::optional<double> length = m_table.numbers.read(text, true);
        return length > 1 &&
               length == parseNumber(wordValue(wordValue("n").empty() ? "cout" : "n"));
    }

    void addOptions(bool besideWords) {
        const Operation op = m_row.line.op.value_or(Operation::Gemm);
        add("name", std::string(has("name") || besideWords ? cell("name") : cell("workload")));
        if (op == Operation::Kernel && !besideWords)
            add("name", std::string(cell("kernel")));
        for (const WordInfo& word : wordsOf(op)) {
            const std::string& key = word.key;
            if (!has(key) || key == "recipe" || key == "provider" || !wordValue(key).empty() ||
                (besideWords && (word.required || key == "batch")) ||
                (key == "batch" && m_row.rowsPerImage > 0) || key == "kernel")
                continue;
            if (key == "bias" && hasDigit(cell(key)) && isBiasLength(cell(key)))
                add(key, "1");
            else if (key == "fusion" && hasDigit(cell(key)))
                addOnce(m_notes,
                        "Ignored the column 'fusion', whose values must be fused or unfused.");
            else if (key == "dtype" && !recipeWords(cell(key)).empty())
                add(key, recipeWords(cell(key)).front().value);
            else
                add(key, key == "pass" ? passName(cell(key)) : value(key));
        }
        if (hasWord(op, "recipe"))
            addRecipe();
    }

    const TextTable& m_table;
    const TableRecord& m_record;
    const std::vector<Word>& m_supplied;
    std::vector<std::string>& m_notes;
    SourceRow m_row;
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
    return RecordReader(table, record, supplied, notes).read();
}

} // namespace rafter
