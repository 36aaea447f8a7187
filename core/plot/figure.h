#pragma once

#include "core/plot/scenes.h"

#include <QWidget>

namespace rafter {

class FigureController;

// Shows a scene. Wheel zooms, dragging pans, Shift-dragging or right-dragging zooms to a box, a
// click selects and Ctrl-click adds. Keys: arrows pan, + and - zoom, Home fits, Backspace steps
// back, Page Up and Page Down walk through the points, Escape deselects. Shift and the arrows
// move a cursor that stands in for the pointer, and Enter clicks there.
class Figure : public QWidget {
    Q_OBJECT

public:
    explicit Figure(QWidget* parent = nullptr);
    ~Figure() override;

    // Keeps the user's zoom while the axes mean the same.
    void setScene(SharedScene scene);
    const SharedScene& scene() const;

    void setTheme(Theme theme);

    // Indices into the scene's rows. Emits nothing.
    void setSelection(const std::vector<std::size_t>& rows);

    void fit();
    void back();
    bool canGoBack() const;
    Viewport viewport() const;
    Theme theme() const;

    // Where a row's marker or a data point lies in this widget, if it is in view.
    std::optional<QPoint> positionOfRow(std::size_t row) const;
    std::optional<QPoint> positionOf(double x, double y, std::size_t panel = 0) const;

    // The plain text of the card under the pointer; empty if there is none.
    QString hoverText() const;

signals:
    void selectionChanged(const std::vector<std::size_t>& rows);
    void workloadRequested(const rafter::Workload& workload);
    void viewportChanged();

private:
    std::unique_ptr<FigureController> m_controller;
};

} // namespace rafter
