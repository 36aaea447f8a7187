#include "core/plot/figure_spec.h"

#include "core/workload/words.h"

#include <fmt/format.h>

namespace rafter {
namespace {

void siftFor(const std::vector<Row>& rows, FigureSpec& spec) {
    if (!spec.index)
        spec.index = std::make_shared<RowIndex>(rows, spec.session.get());
    if (!spec.sifted || spec.sifted->filter != spec.filter)
        spec.sifted = std::make_shared<SiftedRows>(spec.index->sift(rows, spec.filter));
}

// They follow the rows, whose indices thus stay as they are.
SharedRows withReplacedResults(const std::vector<Row>& rows, const FigureSpec& spec) {
    std::set<const Result*> latest;
    std::set<std::string> devices;
    for (const Row& row : rows) {
        latest.insert(row.result.get());
        devices.insert(row.device ? row.device->id : "");
    }
    auto all = std::make_shared<std::vector<Row>>(rows);
    for (Row& row : rowsOfRuns(spec.session->runs, spec.session->devices, spec.analysis)) {
        if (row.measuredSeconds() && !latest.contains(row.result.get()) && row.device &&
            devices.contains(row.device->id) &&
            (spec.colourBy == ColourBy::Run || row.run->id == spec.baselineRun))
            all->push_back(std::move(row));
    }
    return all;
}

} // namespace

std::string rowKeyOf(const Row& row) {
    return fmt::format("{}|{}|{}|{}", row.device ? row.device->id : "", row.distinctProvider(),
                       row.isImported() ? row.run->id : 0, toWords(row.workload));
}

ViewRows viewRowsOf(SharedRows rows, FigureSpec spec) {
    if (!rows)
        rows = std::make_shared<const std::vector<Row>>();
    const View& view = viewOf(spec.view);
    std::erase_if(spec.devices, [&](const Device& device) {
        return !spec.filter[Facet::Device].shows(device.id);
    });
    if (view.offers(View::XAxis)) // which runs through all of them
        spec.filter.tokens.reset();
    const bool showsRuns = (spec.colourBy == ColourBy::Run && view.offers(View::Points)) ||
                           (spec.baselineRun != 0 && view.offers(View::Roofs));
    if (showsRuns && spec.session) {
        rows = withReplacedResults(*rows, spec);
        spec.index.reset();
        spec.sifted.reset();
    }
    siftFor(*rows, spec);
    std::vector<std::size_t> origins = view.offers(View::Subject)
                                           ? spec.sifted->rowsAtLeast(Visibility::Shown)
                                           : std::vector<std::size_t>();
    if (!view.offers(View::Subject) || origins.size() == rows->size())
        return {std::move(rows), std::move(spec)};
    auto kept = std::make_shared<std::vector<Row>>();
    kept->reserve(origins.size());
    for (const std::size_t row : origins)
        kept->push_back((*rows)[row]);
    return {std::move(kept), std::move(spec), std::move(origins)};
}

} // namespace rafter
