#pragma once

#include <QLineF>
#include <QPolygonF>
#include <QRectF>

#include <cstdint>
#include <optional>
#include <vector>

namespace rafter {

struct LabelBox {
    QPointF centre;
    QSizeF size;
    double degrees = 0; // clockwise
    std::optional<QLineF> leader;

    QPolygonF outline(double padding = 0) const;
};

// Finds room for labels. No label ever overlaps another or leaves the area; one that cannot be
// placed is refused.
class LabelPlacer {
public:
    enum class Obstacle : std::uint8_t { FaintLine = 1, Line = 4, Marker = 16 };

    explicit LabelPlacer(const QRectF& area);

    void addLine(const QLineF& line, Obstacle obstacle);
    void addBlock(const QRectF& block, Obstacle obstacle);

    // Places a label on the line, so that it cannot be taken for another line's, and as near to the
    // line's first point as there is room.
    std::optional<LabelBox> placeAlong(const QLineF& line, QSizeF size);

    // Beside the point, or farther off with a leader line, which a `crowded` point always gets.
    // If it `insists`, the leader may cross other points.
    std::optional<LabelBox> placeNear(QPointF point, double radius, QSizeF size, bool crowded,
                                      bool insists = false);

    // At that offset from the point, whatever lies there, but within the area.
    LabelBox placePinned(QPointF point, double radius, QPointF offset, QSizeF size);

    std::optional<LabelBox> placeAt(const LabelBox& box);

    const std::vector<QPolygonF>& placed() const { return m_placed; }

private:
    std::size_t cellOf(QPointF point) const;
    bool isFree(const LabelBox& box) const;
    int cover(const LabelBox& box, int limit) const;
    int leaderCover(const QLineF& leader) const;
    LabelBox take(const LabelBox& box);

    QRectF m_area;
    int m_columns;
    int m_rows;
    std::vector<std::uint8_t> m_cells; // the worst obstacle in each
    std::vector<QPolygonF> m_placed;
    std::vector<QLineF> m_leaders;
};

} // namespace rafter
