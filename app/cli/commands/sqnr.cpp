#include "core/service/sqnr.h"
#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/terminal.h"

#include <algorithm>

namespace rafter {
namespace {

int runSqnr(const Arguments& arguments) {
    const OutputFormat format = formatFrom(arguments);
    const ShapeList shapes = shapesFrom(arguments);
    const SqnrReport report = sqnrOfLayers(shapes, longContext(arguments).progress("quantizing"));
    std::ranges::for_each(report.notes, printNote);
    printTable(report.table, format);
    return exitDone;
}

} // namespace

Command sqnrCommand() {
    return {.name = "sqnr",
            .summary = "Give each layer's quantization noise in each recipe",
            .positionalName = "WORDS",
            .positionalHelp = "An operation and its words, or words that override --from or "
                              "--suite. See `rafter words`.",
            .options = joinOptions({sourceOptions(), {formatOption()}}),
            .examples = {"rafter sqnr --from model.capture recipe=int8,w4a16",
                         "rafter sqnr gemm m=64 n=4096 k=4096 data=outliers"},
            .run = runSqnr};
}

} // namespace rafter
