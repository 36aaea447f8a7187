#include "core/plot/export.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/plot/choices.h"
#include "core/plot/draw/canvas.h"
#include "core/plot/plotted_table.h"
#include "core/plot/saved_view.h"
#include "core/plot/zoom_history.h"

#include <QApplication>
#include <QBuffer>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <fmt/format.h>

#include <array>
#include <sstream>

namespace rafter {
namespace {

constexpr int layoutDpi = 96;
constexpr double mostImagePixels = 200e6;

void requireApplication() {
    if (QCoreApplication::instance())
        return;
    static std::array<std::string, 3> words{"rafter", "-platform", "offscreen"};
    static std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data()};
    static int count = 3;
    // Qt warns where there is no desktop session, which drawing into a file does not need.
    qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& message) {
        if (!message.startsWith(QLatin1String("QStandardPaths")))
            fmt::print(stderr, "{}\n", message.toStdString());
    });
    // Never destroyed: Qt's own statics may be gone before this one's turn would come.
    [[maybe_unused]] static const auto* const application =
        new QApplication(count, arguments.data());
}

void checkOptions(const ExportOptions& options) {
    const QSize size = options.size;
    if (size.width() < smallestFigure.width() || size.height() < smallestFigure.height() ||
        std::max(size.width(), size.height()) > largestFigureSide)
        throw InputError(fmt::format(
            "a figure of {}x{} is not between {}x{} and {}x{} pixels", size.width(), size.height(),
            smallestFigure.width(), smallestFigure.height(), largestFigureSide, largestFigureSide));
    if (options.dpi < lowestDpi || options.dpi > highestDpi)
        throw InputError(fmt::format("a resolution of {} dpi is not between {} and {}", options.dpi,
                                     lowestDpi, highestDpi));
}

void paintFigure(const SharedScene& scene, const ExportOptions& options, QPaintDevice& device,
                 bool vector, double scale = 1) {
    Canvas canvas;
    canvas.setTheme(options.theme);
    canvas.setScene(scene, options.title);
    if (options.viewport)
        canvas.setShownRange(usableViewport(*scene, *options.viewport, scene->fitted()));
    QCPPainter painter;
    painter.begin(&device);
    painter.setMode(QCPPainter::pmVectorized, vector);
    painter.setMode(QCPPainter::pmNonCosmetic);
    painter.scale(scale, scale);
    canvas.paintTo(painter, options.size);
}

QString documentTitle(const Scene& scene, const ExportOptions& options) {
    return displayText(options.title && !options.title->empty() ? *options.title : scene.title);
}

std::string svgOf(const SharedScene& scene, const ExportOptions& options) {
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setResolution(layoutDpi);
    generator.setSize(options.size);
    generator.setViewBox(QRect({0, 0}, options.size));
    // Whether the writer escapes a title depends on its version, so ours goes in afterwards.
    generator.setTitle(QStringLiteral("-"));
    generator.setDescription(QStringLiteral("Drawn by Rafter"));
    paintFigure(scene, options, generator, true);
    QByteArray svg = buffer.data();
    const QByteArray family = PlotStyle().font.family().toUtf8();
    svg.replace("font-family=\"" + family + '"', "font-family=\"" + family + ", sans-serif\"");
    svg.replace("<title>-<",
                "<title>" + documentTitle(*scene, options).toHtmlEscaped().toUtf8() + '<');
    return svg.toStdString();
}

std::string pdfOf(const SharedScene& scene, const ExportOptions& options) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setResolution(layoutDpi);
    writer.setPageSize(
        QPageSize(QSizeF(options.size) / layoutDpi, QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    writer.setTitle(documentTitle(*scene, options));
    writer.setCreator(displayText(fmt::format("Rafter {}", rafterVersion())));
    paintFigure(scene, options, writer, true);
    return buffer.data().toStdString();
}

} // namespace

std::optional<FigureFormat> figureFormatOf(const std::filesystem::path& path) {
    const std::string extension = lowerCase(path.extension().string());
    return extension.empty() ? std::nullopt : fromName<FigureFormat>(extension.substr(1));
}

QImage renderImage(const SharedScene& scene, const ExportOptions& options) {
    checkOptions(options);
    const double scale = static_cast<double>(options.dpi) / layoutDpi;
    const QSize pixels = options.size * scale;
    if (static_cast<double>(pixels.width()) * pixels.height() > mostImagePixels)
        throw InputError(fmt::format("an image of {}x{} pixels is too large: lower the size or the "
                                     "resolution, or export SVG or PDF",
                                     pixels.width(), pixels.height()));
    requireApplication();
    QImage image(pixels, QImage::Format_RGB32);
    image.fill(PlotStyle(options.theme).background);
    paintFigure(scene, options, image, false, scale);
    image.setDotsPerMeterX(qRound(options.dpi / 0.0254));
    image.setDotsPerMeterY(image.dotsPerMeterX());
    return image;
}

std::string pngOf(const QImage& image) {
    QBuffer buffer;
    if (!image.save(&buffer, "PNG"))
        throw std::runtime_error("the image could not be encoded as PNG");
    return buffer.data().toStdString();
}

std::string renderFigure(const SharedScene& scene, FigureFormat format,
                         const ExportOptions& options) {
    if (format == FigureFormat::Png)
        return pngOf(renderImage(scene, options));
    if (format == FigureFormat::Csv || format == FigureFormat::Json) {
        std::ostringstream text;
        writeTable(text, plottedTable(scene),
                   format == FigureFormat::Csv ? OutputFormat::Csv : OutputFormat::Json);
        return std::move(text).str();
    }
    checkOptions(options);
    requireApplication();
    return format == FigureFormat::Svg ? svgOf(scene, options) : pdfOf(scene, options);
}

void exportFigure(const SharedScene& scene, const std::filesystem::path& path,
                  const ExportOptions& options) {
    const std::optional<FigureFormat> format = figureFormatOf(path);
    if (!format)
        throw InputError(fmt::format("{}: the name must end in one of .{}", path.string(),
                                     joinText(namesOf(FigureFormat{}), ", .")));
    writeFileAtomically(path, renderFigure(scene, *format, options));
}

std::vector<std::filesystem::path> filesOfFigures(const std::vector<NamedFigure>& figures,
                                                  const std::filesystem::path& pattern) {
    std::vector<std::filesystem::path> files;
    for (const NamedFigure& figure : figures) {
        const std::string slug = slugOf(figure.name);
        const std::string stem = pattern.stem().string() + '-' + (slug.empty() ? "view" : slug);
        std::filesystem::path path = pattern.parent_path() / (stem + pattern.extension().string());
        for (int number = 2; std::ranges::count(files, path) > 0; ++number)
            path.replace_filename(
                fmt::format("{}-{}{}", stem, number, pattern.extension().string()));
        files.push_back(std::move(path));
    }
    return files;
}

std::vector<std::filesystem::path> exportFigures(const std::vector<NamedFigure>& figures,
                                                 const std::filesystem::path& pattern,
                                                 ExportOptions options) {
    std::vector<std::filesystem::path> files = filesOfFigures(figures, pattern);
    for (std::size_t index = 0; index < figures.size(); ++index) {
        options.viewport = figures[index].viewport;
        exportFigure(figures[index].scene, files[index], options);
    }
    return files;
}

std::vector<NamedFigure> allFigures(const SharedRows& rows, const std::vector<FigureSpec>& views) {
    std::vector<NamedFigure> figures;
    const auto add = [&](const std::string& name, FigureSpec spec, std::optional<Viewport> zoom) {
        settleChoices(rows, spec);
        if (SharedScene scene = buildScene(rows, spec); !scene->isEmpty())
            figures.push_back({name, std::move(scene), zoom});
    };
    for (const FigureSpec& spec : views)
        add(nameOf(spec.view), spec, std::nullopt);
    if (const auto& session = views.front().session) {
        for (const auto& [name, saved] : savedViewsOf(*session))
            add(name, saved.appliedTo(views.front()), saved.viewport);
    }
    return figures;
}

void exportRoofline(std::vector<Row> rows, const std::filesystem::path& path) {
    exportFigure(buildScene(std::make_shared<const std::vector<Row>>(std::move(rows)), {}), path);
}

} // namespace rafter
