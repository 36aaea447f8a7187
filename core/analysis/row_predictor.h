#pragma once

#include "core/analysis/rows.h"

namespace rafter {

// predictRow for many workloads on one device, several times faster. One thread at a time.
class RowPredictor {
public:
    // `device` may be null, for an import that named none.
    RowPredictor(std::shared_ptr<const Device> device, const AnalysisOptions& options);
    RowPredictor(RowPredictor&&) noexcept;
    RowPredictor& operator=(RowPredictor&&) noexcept;
    ~RowPredictor();

    const std::shared_ptr<const Device>& device() const { return m_device; }
    Row predict(const Workload& workload);

private:
    class Estimates;

    std::shared_ptr<const Device> m_device;
    std::shared_ptr<const AnalysisOptions> m_options;
    std::unique_ptr<Estimates> m_estimates;
};

} // namespace rafter
