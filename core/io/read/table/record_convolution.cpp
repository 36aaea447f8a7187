#include "core/io/read/table/record_convolution.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/word_lists.h"

#include <fmt/format.h>

#include <algorithm>

namespace rafter {
namespace {

// From one column, or from one an axis. An axis without its column takes `fallback`.
std::string perAxis(const RecordCells& cells, const std::string& key, std::size_t axes,
                    const std::string& fallback) {
    std::vector<std::string> parts;
    for (const char* axis : {"_d", "_h", "_w"}) {
        if (cells.has(key + axis))
            parts.push_back(cells.value(key + axis));
    }
    // With a whole kernel given, a lone "s" is more likely a stride than a filter's width.
    if (key == "kernel" && cells.has(key) && hasDigit(cells.cell(key).substr(0, 2)) &&
        !parts.empty())
        throw InputError("The kernel is given both whole and by axis (r, s, x or y). Remove or "
                         "rename one of the columns.");
    if (parts.empty())
        return key == "kernel" && !cells.hasTaps() ? "" : cells.value(key);
    if (axes == 0 || parts.size() == axes)
        return joinText(parts, "x");
    if (fallback.empty())
        throw InputError(fmt::format("The input has {} axes, but {} is given for {}. Add the "
                                     "missing column.",
                                     axes, key, parts.size()));
    parts.clear();
    for (const char* axis : {"_d", "_h", "_w"})
        parts.push_back(cells.has(key + axis) ? cells.value(key + axis) : fallback);
    parts.erase(parts.begin(), parts.end() - static_cast<int>(std::min<std::size_t>(axes, 3)));
    return joinText(parts, "x");
}

// `axes` is 0 unless the operation or a column tells. Other tools write 224 for a square, and
// put the channels among the extents.
void requireClearAxes(const RecordCells& cells, const std::string& size, std::int64_t axes) {
    const std::vector<std::string_view> parts = splitText(size, 'x');
    const bool isWhole = cells.has("square") || (cells.has("size") && size == cells.value("size"));
    if (axes > 0 && isWhole && parts.size() > 1 && std::ssize(parts) != axes)
        throw InputError(fmt::format("The size '{}' has {} extents, but the convolution has {} "
                                     "axes. Give it without the batch and the channels.",
                                     elided(size, 40), parts.size(), axes));
    if (axes > 0)
        return;
    const bool isOwnWord =
        cells.has("size") &&
        squashed(cells.table.header[cells.table.columns.fields.at("size").index]) == "size";
    if (parts.size() == 1 && isOwnWord)
        addOnce(cells.notes, "A size of one number was read as a 1-D input. For a square write "
                             "56x56, or give the op conv2d.");
    else if (parts.size() == 1)
        throw InputError(
            fmt::format("The input size {0} is ambiguous: it may be a length or a square. "
                        "Write {0}x{0}, or add an op column with conv1d or conv2d.",
                        elided(size, 40)));
    if (parts.size() == 3 && isWhole && !isOwnWord &&
        (parts.front() == cells.value("cin") || parts.back() == cells.value("cin")))
        throw InputError(fmt::format("The size '{}' is ambiguous: it may include the channels. "
                                     "Leave them out, or add an op column with conv3d.",
                                     elided(size, 40)));
}

// Beside m, n may be the implicit GEMM's or, as in cuDNN, the batch.
void checkBatchBesideGemmView(const RecordCells& cells) {
    if (!cells.has("m") || !cells.has("n") || !cells.wordValue("batch").empty() ||
        findWord(cells.supplied, "batch"))
        return;
    if (checkedProduct(cells.integer("n"), cells.integer("groups")) != cells.integer("cout"))
        throw InputError("Beside m, the column n is ambiguous. If it is the batch, name it batch.");
    addOnce(cells.notes, "The convolutions have no batch column, and were read with batch=1; "
                         "their m, n and k are not used. Add batch=N for another.");
}

std::string inputSize(const RecordCells& cells, int namedAxes) {
    std::string size = cells.has("square") ? cells.value("square") : perAxis(cells, "size", 0, "");
    const std::int64_t axes = cells.has("dims")     ? cells.integer("dims")
                              : namedAxes > 0       ? namedAxes
                              : cells.has("square") ? 2
                                                    : 0;
    if (axes == 2 && cells.has("size_d") && cells.integer("size_d") == 1 && cells.has("size_h") &&
        cells.has("size_w"))
        return cells.value("size_h") + "x" + cells.value("size_w");
    if (!size.empty())
        requireClearAxes(cells, size, axes);
    if (!size.empty() && !containsText(size, "x") && axes <= 3)
        return joinText(std::vector(std::max<std::int64_t>(axes, 1), size), "x");
    return size;
}

void addSamePadding(RecordCells& cells) {
    const bool isTransposed = cells.wordValue("transposed") == "1" ||
                              isListed(lowerCase(cells.value("transposed")), "1 true yes");
    Names pads;
    Names outputPads;
    const std::vector<std::string_view> sizes = splitText(cells.wordValue("size"), 'x');
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        const auto onAxis = [&](std::string_view key) {
            const std::vector<std::string_view> parts = splitText(cells.wordValue(key), 'x');
            return parseInteger(parts[std::min(index, parts.size() - 1)]).value_or(1);
        };
        ConvAxis axis{onAxis("size"), onAxis("kernel"), onAxis("stride"), 0, 0, onAxis("dilation")};
        (isTransposed ? padTransposedAsSame : padAsSame)(axis);
        pads.push_back(fmt::format("{}:{}", axis.padBefore, axis.padAfter));
        outputPads.push_back(std::to_string(axis.outputPad));
    }
    cells.add("pad", joinText(pads, "x"));
    if (isTransposed)
        cells.add("output_pad", joinText(outputPads, "x"));
}

} // namespace

void addConvShape(RecordCells& cells, const OperationSpelling& spelling) {
    if (!cells.has("cin") && cells.has("m") && cells.has("k") && cells.has("n")) {
        addOnce(cells.notes, "For convolutions, M, K and N were read as torchao writes them: "
                             "batch, input channels and output channels.");
        cells.add("batch", cells.value("m"));
        cells.add("cin", cells.value("k"));
        cells.add("cout", cells.value("n"));
    }
    // As cuDNN names them, N is the batch and K the filters.
    cells.add("batch", cells.value(cells.has("batch") || cells.has("m") ? "batch" : "n"));
    checkBatchBesideGemmView(cells);
    cells.add("cin", cells.value("cin"));
    if (spelling.isDepthwise && !cells.has("groups"))
        cells.add("groups", std::string(cells.wordValue("cin")));
    cells.add("cout", cells.value(cells.has("cout") || cells.has("m") ? "cout" : "k"));
    const std::string size = inputSize(cells, spelling.spatialAxes);
    const std::size_t axes = size.empty() ? 0 : std::ranges::count(size, 'x') + 1;
    cells.add("size", size);
    if (cells.has("cout") && cells.has("k") && !cells.has("m") && !cells.has("kernel") &&
        !cells.has("kernel_h"))
        throw InputError("Beside the output channels, k is ambiguous, and so would s be. Name "
                         "the columns kernel and stride.");
    cells.add("kernel", perAxis(cells, "kernel", axes, ""));
    cells.add("stride", perAxis(cells, "stride", axes, "1"));
    cells.add("dilation", perAxis(cells, "dilation", axes, "1"));
    const std::string pad = perAxis(cells, "pad", axes, "0");
    if (pad == "same")
        addSamePadding(cells);
    cells.add("pad", pad == "valid" ? "0" : pad);
}

} // namespace rafter
