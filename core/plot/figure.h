#pragma once

#include "core/plot/scenes.h"

#include <QWidget>

namespace rafter {

class FigureController;

// Shows a scene. Wheel zooms, dragging pans, Shift-dragging or right-dragging zooms to a box, a
// click selects and Ctrl-click adds. A right click asks for a menu, and labels can be dragged.
// Keys: arrows pan, + and - zoom, Home fits, Backspace steps back, Page Up and Page Down walk
// through the points, Escape deselects. Shift and the arrows move a cursor that stands in for the
// pointer, and Enter clicks there.
class Figure : public QWidget {
    Q_OBJECT

public:
    explicit Figure(QWidget* parent = nullptr);
    ~Figure() override;

    // Keeps the user's zoom if the new scene has the same axes.
    void setScene(SharedScene scene);
    const SharedScene& scene() const;

    void setTheme(Theme theme);

    // Indices into the scene's rows. Emits nothing.
    void setSelection(const std::vector<std::size_t>& rows);

    void fit();
    void zoomTo(const Viewport& range); // as far as the axes allow it
    void back();
    bool canGoBack() const;
    Viewport viewport() const;
    Theme theme() const;

    // Where a row's marker or a data point lies in this widget, if it is in view.
    std::optional<QPoint> positionOfRow(std::size_t row) const;
    std::optional<QPoint> positionOf(double x, double y, std::size_t panel = 0) const;
    // Where a row's label lies in this widget, if it is drawn.
    std::optional<QRectF> boundsOfLabel(std::size_t row) const;

    // The plain text of the card under the pointer; empty if there is none.
    QString hoverText() const;

signals:
    void selectionChanged(const std::vector<std::size_t>& rows);
    void workloadRequested(const rafter::Workload& workload);
    void viewportChanged();
    void legendClicked(const rafter::FacetValue& key, bool alone);
    void menuRequested(std::optional<std::size_t> row, QPoint globalPosition);
    void labelMoved(std::size_t row, QPointF offsetFromPoint);

private:
    std::unique_ptr<FigureController> m_controller;
};

} // namespace rafter
