#include "app/gui/views/figure_clipboard.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMimeData>

namespace rafter::gui {
namespace {

// Draws the SVG only if the receiving program asks for it.
class FigureMimeData : public QMimeData {
public:
    FigureMimeData(SharedScene scene, ExportOptions options)
        : m_scene(std::move(scene)), m_options(std::move(options)) {
        setImageData(renderImage(m_scene, m_options));
    }

    QStringList formats() const override { return QMimeData::formats() << svgType; }

protected:
    QVariant retrieveData(const QString& type, QMetaType preferred) const override {
        if (type != svgType)
            return QMimeData::retrieveData(type, preferred);
        return QByteArray::fromStdString(renderFigure(m_scene, FigureFormat::Svg, m_options));
    }

private:
    static constexpr const char* svgType = "image/svg+xml";
    SharedScene m_scene;
    ExportOptions m_options;
};

} // namespace

void copyFigureToClipboard(const SharedScene& scene, const ExportOptions& options) {
    QGuiApplication::clipboard()->setMimeData(new FigureMimeData(scene, options));
}

} // namespace rafter::gui
