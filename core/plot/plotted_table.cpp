#include "core/plot/plotted_table.h"

#include "core/plot/scene.h"
#include "core/plot/views/row_text.h"
#include "core/workload/words.h"

namespace rafter {
namespace {

std::vector<Cell> plottedCells(const PlottedRecord& record, const std::string& words,
                               bool flagged) {
    return {record.kind,
            textCell(record.series),
            textCell(record.name),
            textCell(words),
            textCell(record.device),
            textCell(record.source),
            optionalCell(record.x),
            optionalCell(record.y),
            optionalCell(record.value),
            optionalCell(record.low),
            optionalCell(record.high),
            textCell(record.disturbed ? "disturbed"
                     : flagged        ? "above-roof"
                                      : "")};
}

std::vector<Cell> markerCells(const Scene& scene, const Marker& marker) {
    const Row& row = scene.rows->at(marker.row);
    const auto end = [&](Xy Whisker::* which) -> std::optional<double> {
        if (!marker.whisker)
            return std::nullopt;
        const Xy at = (*marker.whisker).*which;
        return at.x != marker.at.x ? at.x : at.y;
    };
    return plottedCells({.kind = "point",
                         .series = scene.seriesNames.at(marker.series),
                         .name = row.workload.name,
                         .device = row.device ? row.device->id : "",
                         .source = marker.style.hollow
                                       ? predictionSource(row)
                                       : nameOf(row.run ? row.run->kind : RunKind::Measured),
                         .x = marker.at.x,
                         .y = marker.at.y,
                         .low = end(&Whisker::low),
                         .high = end(&Whisker::high),
                         .disturbed = row.isDisturbed()},
                        toWords(row.workload), marker.style.flagged);
}

} // namespace

Table plottedTable(const SharedScene& scene) {
    std::vector<const Marker*> markers;
    for (const Panel& panel : scene->panels) {
        for (const Marker& marker : panel.markers)
            markers.push_back(&marker);
    }
    Table table;
    table.columns = {{"kind"},   {"series"}, {"name"},         {"workload"},
                     {"device"}, {"source"}, {scene->x.field}, {scene->y.field},
                     {"value"},  {"low"},    {"high"},         {"flag"}};
    table.recordCount = markers.size() + scene->records.size();
    table.record = [scene, markers = std::move(markers)](std::size_t index) {
        return index < markers.size()
                   ? markerCells(*scene, *markers[index])
                   : plottedCells(scene->records[index - markers.size()], "", false);
    };
    return table;
}

} // namespace rafter
