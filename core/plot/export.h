#pragma once

#include "core/plot/scenes.h"

#include <QImage>

#include <filesystem>

// Figures as files. Drawing needs the thread of the QApplication; where the program has none, the
// first call starts one that needs no display.
namespace rafter {

enum class FigureFormat { Png, Svg, Pdf, Csv, Json };
template <>
inline const Names enumNames<FigureFormat> = {"png", "svg", "pdf", "csv",
                                              "json"}; // the file extensions
std::optional<FigureFormat> figureFormatOf(const std::filesystem::path& path);

constexpr QSize smallestFigure{320, 240};
constexpr int largestFigureSide = 8000;
constexpr int lowestDpi = 24;
constexpr int highestDpi = 1200;

struct ExportOptions {
    QSize size{900, 560}; // in pixels of 1/96 inch, so text keeps its size at any resolution
    int dpi = 192;        // of a PNG
    Theme theme = Theme::Light;
    std::optional<std::string> title; // unset: the scene's own; empty: none
    std::optional<Viewport> viewport; // unset: fitted
};

QImage renderImage(const SharedScene& scene, const ExportOptions& options = {});
std::string pngOf(const QImage& image); // may be called on any thread

// The bytes of the file. CSV and JSON hold the plotted points and lines, and any thread
// may ask for those.
std::string renderFigure(const SharedScene& scene, FigureFormat format,
                         const ExportOptions& options = {});

// Atomically, in the format that the extension names. Throws InputError.
void exportFigure(const SharedScene& scene, const std::filesystem::path& path,
                  const ExportOptions& options = {});

struct NamedFigure {
    std::string name;
    SharedScene scene;
    std::optional<Viewport> viewport;
};
// The pattern "all.pdf" gives all-roofline.pdf and so on.
std::vector<std::filesystem::path> filesOfFigures(const std::vector<NamedFigure>& figures,
                                                  const std::filesystem::path& pattern);
// Writes the figures to the files that filesOfFigures() names, and returns those.
std::vector<std::filesystem::path> exportFigures(const std::vector<NamedFigure>& figures,
                                                 const std::filesystem::path& pattern,
                                                 ExportOptions options);

// The figures of `views` and then of the session's saved views, except those with nothing to show.
// A saved view takes whatever it does not store from `views.front()`.
std::vector<NamedFigure> allFigures(const SharedRows& rows, const std::vector<FigureSpec>& views);

// The roofline of the rows, with every choice left at its default.
void exportRoofline(std::vector<Row> rows, const std::filesystem::path& path);

} // namespace rafter
