#include "app/gui/inspector/hints.h"

#include "app/gui/common/text.h"
#include "core/analysis/explain.h"
#include "core/workload/words.h"

namespace rafter::gui {
namespace {

// Adds the workload and selects it, or selects the row that has it already.
void tryWorkload(const Workbench& bench, const Workload& workload,
                 const std::shared_ptr<const Device>& device) {
    bench.rows.changeListing([&](Listing& listing) {
        for (const Facet facet : {Facet::Recipe, Facet::Layer, Facet::Provider, Facet::Run}) {
            if (const std::string value = facetValueOf({workload}, facet);
                !listing.filter[facet].shows(value))
                listing.filter[facet].toggle(value);
        }
    });
    const std::vector<Row>& rows = bench.rows.rows();
    const auto held = std::ranges::find_if(rows, [&](const Row& row) {
        return row.entryId != 0 && row.device->id == device->id &&
               row.workload == resolvedOn(workload, row.baseline(), device.get());
    });
    if (held != rows.end())
        return bench.rows.select({static_cast<std::size_t>(held - rows.begin())});
    bench.document.change([](Session& session) { keepExample(session); });
    bench.document.addWorkloads(shareLarge(std::vector{workload}), Repeats::Skip);
}

bool canBeMeasured(const Row& row) {
    const Operation op = row.workload.op();
    return op != Operation::Kernel && op != Operation::AllReduce && op != Operation::Moe;
}

} // namespace

std::vector<Offer> hintsFor(const Workbench& bench, const Row& row) {
    std::vector<Offer> hints;
    if (!row.device && row.isImported())
        return {bench.offer("Choose Its Device…", "view.assignDevice")};
    if (row.status == Status::Ok && !row.bound && !row.isImported())
        hints.push_back(bench.offer("Measure the Roofs", "measure.roofs"));
    for (const Trial& trial : trialsFor(row))
        hints.push_back(
            {"Try " + toQt(trial.change), [bench, workload = trial.workload, device = row.device] {
                 tryWorkload(bench, workload, device);
             }});
    const bool lacksTime = !row.cleanSeconds() || !whyNoSpeedup(row).empty();
    if (lacksTime && canBeMeasured(row) && row.status != Status::Unsupported)
        hints.push_back(
            bench.offer(row.result ? "Measure It Again" : "Measure It", "measure.selected"));
    return hints;
}

} // namespace rafter::gui
