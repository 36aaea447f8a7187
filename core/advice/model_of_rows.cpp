#include "core/advice/model_of_rows.h"

#include "core/base/text.h"
#include "core/io/read/omissions.h"
#include "core/network/traced_calls.h"

#include <map>
#include <tuple>

namespace rafter {

ShapeList modelOfRows(const std::vector<Row>& rows) {
    ShapeList model{.isImported = true};
    Omissions skipped;
    // What one provider lists twice in one run is two layers.
    std::map<std::tuple<const RunInfo*, const Device*, std::string, std::string>, int> listed;
    std::map<std::string, int> kept;
    for (const Row& row : rows) {
        const bool isImported = row.isImported();
        model.isImported = model.isImported && isImported;
        Workload once = row.workload;
        once.count = 1;
        const std::string words = toWords(once);
        if (++listed[{isImported ? row.run.get() : nullptr, row.device.get(),
                      isImported ? row.result->provider : "", words}] <= kept[words]) {
            if (isImported)
                addOnce(model.notes,
                        "A layer that was timed several times is listed once, with the "
                        "quickest provider's time in the last run on each device.");
            continue;
        }
        ++kept[words];
        if (!isImported || row.workload.isProduct()) {
            model.workloads.push_back(row.workload);
            continue;
        }
        const std::vector<Workload> gradients = gradientsBehind(*row.result);
        model.workloads.insert(model.workloads.end(), gradients.begin(), gradients.end());
        if (gradients.empty())
            skipped.add("layers and totals cover only GEMMs and convolutions.",
                        labelOf(row.workload));
        else
            addOnce(model.notes, "Where one call computed both gradients, the layers and "
                                 "totals have the estimate of each.");
    }
    skipped.appendTo(model.notes, "imported row", "imported rows");
    return model;
}

} // namespace rafter
