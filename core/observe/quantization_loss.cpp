#include "core/observe/quantization_loss.h"

#include "core/quant/buffers.h"
#include "core/quant/observer_state.h"
#include "core/quant/sqnr.h"
#include "core/workload/geometry.h"

#include <algorithm>

namespace rafter {
namespace {

// A multiple of every recipe's block, so that a long row can be cut between blocks.
constexpr std::int64_t pieceLength = 1 << 15;

// Calls visit(piece, firstIndex) on whole rows along the last axis, or on parts of one long row.
template <typename Visit>
void forEachPiece(const ObserverSpec& tensor, std::span<const std::byte> elements,
                  const Visit& visit) {
    const std::int64_t count = elementCount(tensor);
    const std::int64_t rowLength = tensor.shape.back();
    std::vector<float> values;
    for (std::int64_t first = 0; first < count; first += std::ssize(values)) {
        const std::int64_t columns = std::min(pieceLength, rowLength - first % rowLength);
        const std::int64_t rows =
            std::clamp<std::int64_t>(pieceLength / rowLength, 1, (count - first) / columns);
        values.resize(rows * columns);
        decodeValues(tensor.type, elements.data() + rowBytes(tensor.type, first), values);
        visit(MatrixView{values, rows, columns}, first);
    }
}

// What must be known of a whole batch before any piece of it is quantized.
struct Survey {
    float amax = 0;
    std::vector<float> longRowAmaxes;
};

struct ObserverLoss {
    NoiseMeter meter;
    std::uint64_t clipped = 0;

    void add(std::span<const float> values, std::int64_t first, const ChannelLayout& layout,
             const ObserverFinding& finding) {
        const CodeRange codes = codeRangeOf(finding.observer);
        const Observation& state = finding.observation;
        std::vector<float> restored(values.size());
        std::int64_t channel = layout.channelOf(first);
        std::int64_t runEnd = layout.inner - first % layout.inner;
        for (std::int64_t index = 0; index < std::ssize(values); runEnd += layout.inner) {
            const FakeQuantizer quantizer =
                fakeQuantizer({state.scale[channel], state.zeroPoint[channel]}, codes);
            for (; index < std::min(runEnd, std::ssize(values)); ++index) {
                const float code = roundSmall(values[index] * quantizer.inverseScale);
                const bool outside = code < quantizer.lowest || code > quantizer.highest;
                clipped += outside && isFinite(values[index]) ? 1 : 0;
                restored[index] = quantizer(values[index]);
            }
            channel = channel + 1 == layout.channels ? 0 : channel + 1;
        }
        meter.add(values, restored);
    }
};

void addRecipeLoss(NoiseMeter& meter, const OperandFormat& format, const MatrixView& piece,
                   const Survey& survey, std::int64_t row) {
    Amaxes amaxes = amaxesOf(piece, format.scaling);
    amaxes.tensor = survey.amax;
    if (format.scaling.granularity == Granularity::Tensor)
        amaxes.blocks = {survey.amax};
    if (format.scaling.granularity == Granularity::Row && !survey.longRowAmaxes.empty())
        amaxes.blocks = {survey.longRowAmaxes[row]};
    meter.add(piece.values, dequantizeMatrix(quantizeWithAmaxes(piece, format, amaxes)));
}

class AccuracyMeter {
public:
    AccuracyMeter(TensorReport& report, const Progress& progress)
        : m_report(report), m_progress(progress), m_observerLosses(report.observers.size()) {
        for (const Recipe& recipe : allRecipes()) {
            if (recipe.arithmetic == Precision::Fp8 || recipe.arithmetic == Precision::Fp4)
                report.recipes.push_back({recipe});
        }
        m_recipeLosses.resize(report.recipes.size());
    }

    void survey(Batches& batches, std::size_t batch) {
        const ObserverSpec tensor = batches.fitted({}, batch);
        const std::int64_t rowLength = tensor.shape.back();
        Survey& survey = m_surveys.emplace_back();
        survey.longRowAmaxes.resize(rowLength > pieceLength ? elementCount(tensor) / rowLength : 0);
        forEachPiece(tensor, batches.elements(batch), [&](const MatrixView& piece, auto first) {
            m_progress(0);
            ValueRange range;
            for (const float value : piece.values)
                takeValue(value, range, m_nonFinite);
            m_range = joined(m_range, range);
            const float amax = std::max({0.0F, -range.low, range.high});
            survey.amax = std::max(survey.amax, amax);
            if (rowLength > pieceLength) {
                float& rowAmax = survey.longRowAmaxes[first / rowLength];
                rowAmax = std::max(rowAmax, amax);
            }
        });
        m_report.valueCount += elementCount(tensor);
    }

    void measure(Batches& batches, std::size_t batch) {
        const ObserverSpec tensor = batches.fitted({}, batch);
        forEachPiece(tensor, batches.elements(batch), [&](const MatrixView& piece, auto first) {
            count(piece.values);
            for (std::size_t index = 0; index < m_observerLosses.size(); ++index) {
                const ObserverFinding& finding = m_report.observers[index];
                m_observerLosses[index].add(piece.values, first,
                                            layoutOf(batches.fitted(finding.observer, batch)),
                                            finding);
            }
            for (std::size_t index = 0; index < m_recipeLosses.size(); ++index)
                addRecipeLoss(m_recipeLosses[index], m_report.recipes[index].recipe->activation,
                              piece, m_surveys[batch], first / tensor.shape.back());
            m_done += static_cast<double>(piece.values.size());
            m_progress(m_done / static_cast<double>(m_report.valueCount));
        });
    }

    void finish() {
        m_report.nanCount = m_nonFinite.nans;
        m_report.infinityCount = m_nonFinite.infinities;
        const std::uint64_t finite =
            m_report.valueCount - m_nonFinite.nans - m_nonFinite.infinities;
        for (std::size_t index = 0; finite > 0 && index < m_observerLosses.size(); ++index) {
            m_report.observers[index].sqnrDb = m_observerLosses[index].meter.decibels();
            m_report.observers[index].clippedFraction =
                static_cast<double>(m_observerLosses[index].clipped) / static_cast<double>(finite);
        }
        for (std::size_t index = 0; index < m_recipeLosses.size(); ++index)
            m_report.recipes[index].sqnrDb = m_recipeLosses[index].decibels();
    }

private:
    void count(std::span<const float> values) {
        if (m_range.isEmpty())
            return;
        const auto bins = static_cast<int>(m_report.observers.front().observer.bins);
        ValueHistogram& histogram = m_report.histogram;
        if (histogram.counts.empty())
            histogram = {m_range.low, m_range.high, std::vector<std::uint64_t>(bins)};
        const Binning binning = binningOf(m_range, bins);
        for (const float value : values) {
            if (isFinite(value))
                ++histogram.counts[binning.binOf(value)];
        }
    }

    TensorReport& m_report;
    const Progress& m_progress;
    std::vector<Survey> m_surveys;
    ValueRange m_range;
    NonFiniteCounts m_nonFinite;
    std::vector<ObserverLoss> m_observerLosses;
    std::vector<NoiseMeter> m_recipeLosses;
    double m_done = 0;
};

} // namespace

void measureQuantizationLoss(Batches& batches, TensorReport& report, const Progress& progress) {
    AccuracyMeter meter(report, progress);
    for (std::size_t batch = 0; batch < batches.size(); ++batch)
        meter.survey(batches, batch);
    for (std::size_t batch = 0; batch < batches.size(); ++batch)
        meter.measure(batches, batch);
    meter.finish();
}

} // namespace rafter
