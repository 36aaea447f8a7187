#include "app/cli/commands.h"
#include "app/cli/common_options.h"
#include "app/cli/console.h"
#include "app/cli/row_output.h"
#include "core/service/rows.h"

namespace rafter {
namespace {

int runPredict(const Arguments& arguments) {
    const ShapeList shapes = shapesFrom(arguments);
    const std::vector<Device> devices = devicesFrom(arguments);
    if (devices.empty())
        throw InputError(
            "predict needs --device, as in --device h100-sxm. `rafter devices` lists them.");
    const std::vector<Row> rows =
        predict(shapes, devices, overridesFrom(arguments), quickContext(arguments));
    printRows(rows, arguments);
    return exitDone;
}

} // namespace

Command predictCommand() {
    return {
        "predict",
        "Give the bound, the estimate and the verdict, without running anything",
        "WORDS",
        "An operation and its words, or words that override --from or --suite. See `rafter words`.",
        joinOptions({sourceOptions(),
                     deviceOptions(),
                     analysisOptions(),
                     {sessionOption(), explainOption(), formatOption()}}),
        {"rafter predict gemm m=1..8192 n=4096 k=4096 recipe=bf16,fp8-rowwise --device h100-sxm",
         "rafter predict --suite resnet50 batch=32 recipe=int8 --device l4,a10 --format csv"},
        runPredict};
}

} // namespace rafter
