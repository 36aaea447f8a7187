#include "app/gui/inspector/scrubber.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "core/analysis/sweep.h"
#include "core/base/units.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QSlider>

#include <set>

namespace rafter::gui {
namespace {

// Four round values to each doubling (64, 80, 96, 112, 128), and the workload's own.
std::vector<std::int64_t> scrubStops(const Workload& workload, const std::string& dimension) {
    const std::vector<std::int64_t> range = defaultAxis(workload, dimension, 8).values;
    std::set<std::int64_t> stops{dimensionValue(workload, dimension)};
    for (std::int64_t power = 1; !range.empty() && power <= range.back() / 2 + 1; power *= 2) {
        for (std::int64_t quarters = 4; quarters <= 8; ++quarters) {
            const std::int64_t value = power < 4 ? power * quarters / 4 : power / 4 * quarters;
            if (value >= range.front() && withDimension(workload, dimension, value))
                stops.insert(value);
        }
    }
    return {stops.begin(), stops.end()};
}

} // namespace

Scrubber::Scrubber()
    : m_dimension(new QComboBox), m_slider(new QSlider(Qt::Horizontal)), m_value(new QLabel) {
    identify(m_dimension, "scrubDimension", "Dimension to vary");
    identify(m_slider, "scrubSlider", "Value of the dimension");
    m_dimension->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_slider->setToolTip("Drag to change this dimension of the selected workloads");
    m_slider->setPageStep(4);
    m_value->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_value->setMinimumWidth(fontMetrics().horizontalAdvance("65,536"));
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(m_dimension);
    row->addWidget(m_slider, 1);
    row->addWidget(m_value);

    connect(m_dimension, &QComboBox::activated, this, [this] {
        showDimension();
        emit gestureStarted();
    });
    connect(m_slider, &QSlider::sliderPressed, this, &Scrubber::gestureStarted);
    connect(m_slider, &QSlider::valueChanged, this, [this](int position) {
        m_value->setText(toQt(formatCount(static_cast<double>(m_stops[position]))));
        emit scrubbed(m_dimension->currentText().toStdString(), m_stops[position]);
    });
}

void Scrubber::setWorkload(const Workload& workload) {
    m_workload = workload;
    if (m_slider->isSliderDown())
        return;
    const QStringList dimensions = toQtList(dimensionsOf(workload));
    const QString chosen = m_dimension->currentText();
    m_dimension->clear();
    m_dimension->addItems(dimensions);
    m_dimension->setCurrentText(chosen);
    setVisible(!dimensions.isEmpty());
    if (!dimensions.isEmpty())
        showDimension();
}

void Scrubber::showDimension() {
    const std::string dimension = m_dimension->currentText().toStdString();
    const std::int64_t value = dimensionValue(m_workload, dimension);
    m_stops = scrubStops(m_workload, dimension);
    const QSignalBlocker quiet(m_slider);
    m_slider->setRange(0, static_cast<int>(m_stops.size()) - 1);
    m_slider->setValue(static_cast<int>(std::ranges::find(m_stops, value) - m_stops.begin()));
    m_value->setText(toQt(formatCount(static_cast<double>(value))));
}

} // namespace rafter::gui
