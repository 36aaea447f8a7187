#pragma once

#include "core/plot/views/subject.h"

// The numbers of the breakdown view.

namespace rafter {

// The stages of one way to run the subject on one device.
struct StackedBar {
    std::string label;
    std::shared_ptr<const Device> device;
    TimeSource source = TimeSource::Measured;
    bool disturbed = false;
    std::vector<std::pair<std::string, double>> stages;
    std::map<std::string, std::vector<std::pair<std::string, double>>> layersOfStage;
    // All stages together. A measurement times this separately, so it is not their sum.
    double seconds = 0;
    double boundSeconds = 0;
    std::optional<Speedup> speedup;
    Basis basis;
    std::optional<std::size_t> row;

    bool isTimed() const {
        return source == TimeSource::Measured || source == TimeSource::Imported;
    }
};

std::vector<StackedBar> barsOf(const Subject& subject, const std::vector<Row>& rows,
                               const std::shared_ptr<const Device>& device, const FigureSpec& spec);

} // namespace rafter
