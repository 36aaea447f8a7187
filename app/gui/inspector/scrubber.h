#pragma once

#include "core/workload/workload.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QSlider;

namespace rafter::gui {

// A logarithmic slider over one dimension of a workload.
class Scrubber : public QWidget {
    Q_OBJECT

public:
    Scrubber();

    void setWorkload(const Workload& workload);

signals:
    void gestureStarted();
    void scrubbed(const std::string& dimension, std::int64_t value);

private:
    void showDimension();

    Workload m_workload;
    std::vector<std::int64_t> m_stops;
    QComboBox* m_dimension;
    QSlider* m_slider;
    QLabel* m_value;
};

} // namespace rafter::gui
