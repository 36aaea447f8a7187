#include "core/plot/draw/label_placer.h"

#include "core/plot/draw/projection.h"

#include <QTransform>
#include <QtMath>

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

constexpr double cellPixels = 3;

QTransform boxTransform(const LabelBox& box) {
    return QTransform::fromTranslate(box.centre.x(), box.centre.y()).rotate(box.degrees);
}

// A box whose nearest edge or corner lies `distance` from the point, in that direction.
LabelBox boxBeside(QPointF point, double degrees, double distance, QSizeF size) {
    const QPointF direction(std::cos(qDegreesToRadians(degrees)),
                            std::sin(qDegreesToRadians(degrees)));
    const QPointF side(std::clamp(2.5 * direction.x(), -1.0, 1.0) * size.width(),
                       std::clamp(1.2 * direction.y(), -1.0, 1.0) * size.height());
    return {point + direction * distance + side / 2, size};
}

} // namespace

QPolygonF LabelBox::outline(double padding) const {
    const QRectF box(QPointF(-size.width() / 2, -size.height() / 2), size);
    return boxTransform(*this).map(QPolygonF(box.adjusted(-padding, -padding, padding, padding)));
}

LabelPlacer::LabelPlacer(const QRectF& area)
    : m_area(area), m_columns(std::max(1, qCeil(area.width() / cellPixels))),
      m_rows(std::max(1, qCeil(area.height() / cellPixels))),
      m_cells(static_cast<std::size_t>(m_columns) * m_rows) {}

std::size_t LabelPlacer::cellOf(QPointF point) const {
    const int column = static_cast<int>((point.x() - m_area.left()) / cellPixels);
    const int row = static_cast<int>((point.y() - m_area.top()) / cellPixels);
    return static_cast<std::size_t>(std::clamp(row, 0, m_rows - 1)) * m_columns +
           std::clamp(column, 0, m_columns - 1);
}

void LabelPlacer::addLine(const QLineF& line, Obstacle obstacle) {
    const int steps = 1 + static_cast<int>(line.length() / 2);
    for (int step = 0; step <= steps; ++step) {
        std::uint8_t& cell = m_cells[cellOf(line.pointAt(static_cast<double>(step) / steps))];
        cell = std::max(cell, static_cast<std::uint8_t>(obstacle));
    }
}

void LabelPlacer::addBlock(const QRectF& block, Obstacle obstacle) {
    const std::size_t first = cellOf(block.topLeft());
    const std::size_t width = cellOf(block.topRight()) - first;
    const std::size_t last = cellOf(block.bottomLeft());
    for (std::size_t start = first; start <= last; start += m_columns) {
        for (std::size_t cell = start; cell <= start + width; ++cell)
            m_cells[cell] = std::max(m_cells[cell], static_cast<std::uint8_t>(obstacle));
    }
}

bool LabelPlacer::isFree(const LabelBox& box) const {
    const QPolygonF outline = box.outline(2);
    const QRectF bounds = outline.boundingRect();
    if (!m_area.contains(bounds))
        return false;
    const auto hitsLabel = [&](const QPolygonF& other) {
        const QRectF otherBounds = other.boundingRect();
        return (otherBounds.intersects(bounds) && other.intersects(outline)) ||
               (box.leader && clippedLine(*box.leader, otherBounds) &&
                other.intersects(QPolygonF(
                    {box.leader->p1(), box.leader->p2(), box.leader->p2() + QPointF(0.5, 0.3)})));
    };
    const auto hitsLeader = [&](const QLineF& other) {
        return clippedLine(other, bounds) ||
               (box.leader && box.leader->intersects(other) == QLineF::BoundedIntersection);
    };
    return std::ranges::none_of(m_placed, hitsLabel) && std::ranges::none_of(m_leaders, hitsLeader);
}

// The weight of the obstacles under a box. Counting stops at `limit`.
int LabelPlacer::cover(const LabelBox& box, int limit) const {
    const QTransform transform = boxTransform(box);
    const int columns = qCeil(box.size.width() / cellPixels);
    const int rows = qCeil(box.size.height() / cellPixels);
    int sum = 0;
    for (int column = 0; column <= columns && sum < limit; ++column) {
        for (int row = 1; row < rows; ++row) {
            const QPointF local(box.size.width() * (static_cast<double>(column) / columns - 0.5),
                                box.size.height() * (static_cast<double>(row) / rows - 0.5));
            sum += m_cells[cellOf(transform.map(local))];
        }
    }
    return sum;
}

int LabelPlacer::leaderCover(const QLineF& leader) const {
    const int steps = static_cast<int>(leader.length() / cellPixels);
    int sum = 0;
    for (int step = 2; step <= steps; ++step)
        sum += m_cells[cellOf(leader.pointAt(static_cast<double>(step) / steps))];
    return sum;
}

LabelBox LabelPlacer::take(const LabelBox& box) {
    m_placed.push_back(box.outline());
    if (box.leader)
        m_leaders.push_back(*box.leader);
    return box;
}

std::optional<LabelBox> LabelPlacer::placeAlong(const QLineF& line, QSizeF size) {
    constexpr double margin = 5;
    constexpr double stride = 10;
    const double length = line.length();
    if (length < size.width())
        return std::nullopt;
    const QPointF along = (line.p2() - line.p1()) / length;
    // Text reads from left to right, or upwards.
    const bool forwards = along.x() > 1e-6 || (along.x() > -1e-6 && along.y() < 0);
    const QPointF reading = forwards ? along : -along;
    const double degrees = qRadiansToDegrees(std::atan2(reading.y(), reading.x()));

    // Its own line lies under it anyway, and it may cross a few others. It must not hide points.
    const int mostCover =
        static_cast<int>(size.width() / cellPixels * 2.6 * static_cast<int>(Obstacle::Line));

    std::optional<LabelBox> best;
    int bestCost = std::numeric_limits<int>::max();
    for (int step = 0; step * stride + size.width() <= length && step < bestCost; ++step) {
        const QPointF centre = line.p1() + along * (margin + step * stride + size.width() / 2);
        const LabelBox box{centre, size, degrees};
        const int weight = cover(box, mostCover);
        if (const int cost = step + weight; weight < mostCover && cost < bestCost && isFree(box)) {
            best = box;
            bestCost = cost;
        }
    }
    return best ? std::optional(take(*best)) : std::nullopt;
}

std::optional<LabelBox> LabelPlacer::placeNear(QPointF point, double radius, QSizeF size,
                                               bool crowded, bool insists) {
    const int worstAccepted = insists ? 500 : 72;
    std::optional<LabelBox> best;
    int bestCost = worstAccepted;
    for (const double gap : {4.0, 16.0, 28.0, 42.0, 58.0}) {
        const bool led = gap > 4;
        if (crowded && !led)
            continue;
        int penalty = static_cast<int>(gap / 2);
        for (const double degrees : {0, 45, 90, 180, 135, -45, -135, -90, 25, 65, 115, 155}) {
            LabelBox box = boxBeside(point, degrees, radius + gap, size);
            if (led) {
                const QPointF direction = QLineF::fromPolar(1, -degrees).p2();
                box.leader = QLineF(point + direction * (radius + 1),
                                    point + direction * (radius + gap - 1));
            }
            const int cost = ++penalty + (led ? 2 * leaderCover(*box.leader) : 0) +
                             (insists ? 24 : 4) * cover(box, worstAccepted / 4);
            if (cost < bestCost && isFree(box)) {
                best = box;
                bestCost = cost;
            }
        }
    }
    return best ? std::optional(take(*best)) : std::nullopt;
}

LabelBox LabelPlacer::placePinned(QPointF point, double radius, QPointF offset, QSizeF size) {
    const auto nearestIn = [](const QRectF& bounds, QPointF at) {
        return QPointF(std::max(bounds.left(), std::min(at.x(), bounds.right())),
                       std::max(bounds.top(), std::min(at.y(), bounds.bottom())));
    };
    const QPointF half(size.width() / 2 + 2, size.height() / 2 + 2);
    LabelBox box{nearestIn({m_area.topLeft() + half, m_area.bottomRight() - half}, point + offset),
                 size};
    const QLineF reach(point, nearestIn(box.outline().boundingRect(), point));
    if (reach.length() > radius + 4)
        box.leader = QLineF(reach.pointAt((radius + 1) / reach.length()), reach.p2());
    return take(box);
}

std::optional<LabelBox> LabelPlacer::placeAt(const LabelBox& box) {
    return isFree(box) ? std::optional(take(box)) : std::nullopt;
}

} // namespace rafter
