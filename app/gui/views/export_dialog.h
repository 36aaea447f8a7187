#pragma once

#include "core/plot/export.h"
#include "core/plot/figure.h"

#include <QDialog>

namespace rafter::gui {

// Preview, title, size, resolution, theme and file of one figure. Errors appear in the dialog.
// Object names: path (QLineEdit; its extension is the format), format, title, preset, width,
// height, dpi, theme, preview, error, and the buttons save and copy.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    // Starts from what the figure shows now, zoom included.
    explicit ExportDialog(const Figure& figure, QWidget* parent = nullptr);
    ExportDialog(const std::vector<NamedFigure>& figures, QWidget* parent); // at least one
    ~ExportDialog() override;

signals:
    void exported(const QString& path);

private:
    void setUp(const QString& title);

    struct State;
    std::unique_ptr<State> m_state;
};

// Shows the dialog without blocking.
void exportFigure(const Figure& figure, QWidget* parent,
                  const std::function<void(const QString& path)>& exported);

} // namespace rafter::gui
