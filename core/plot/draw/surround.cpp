#include "core/plot/draw/surround.h"

#include "core/plot/draw/markers.h"

#include <QFontMetricsF>
#include <QTextLayout>
#include <QtMath>

namespace rafter {
namespace {

constexpr double pageMargin = 14;
constexpr double legendRowHeight = 19;
constexpr double legendGap = 14;
constexpr double narrowWidth = 600;
constexpr double axisHeight = 54; // its ticks and title, and the margin above it

double swatchWidth(const LegendEntry& entry) {
    if (entry.swatch == Swatch::None)
        return 0;
    return entry.swatch == Swatch::Marker || entry.swatch == Swatch::Box ? 14 : 22;
}

} // namespace

QStringList wrappedText(const QString& text, const QFont& font, double width, int mostLines) {
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    QTextLayout layout(text, font);
    layout.setTextOption(option);
    layout.beginLayout();
    QStringList lines;
    while (lines.size() < mostLines && !text.isEmpty()) {
        QTextLine line = layout.createLine();
        if (!line.isValid())
            break;
        line.setLineWidth(width);
        lines.append(lines.size() + 1 < mostLines
                         ? text.mid(line.textStart(), line.textLength()).trimmed()
                         : QFontMetricsF(font).elidedText(text.mid(line.textStart()),
                                                          Qt::ElideRight, width));
    }
    layout.endLayout();
    return lines;
}

Surround::Surround(const Scene& scene, const PlotStyle& style, const std::string& title, QSize size,
                   bool isOnScreen)
    : m_style(style), m_size(size), m_isOnScreen(isOnScreen) {
    if (scene.isEmpty()) {
        addHint(scene.hint);
        return;
    }
    if (size.width() < narrowWidth) {
        m_style.titleFont.setPixelSize(14);
        m_style.font = m_style.smallFont;
    }
    const bool hasPanelTitles = !scene.panels.front().title.empty() && !scene.stacksPanels;
    const double room = size.height() / 3.0 - axisHeight - (hasPanelTitles ? 16 : 0) - 4;
    m_top = qCeil(addHeading(scene, title, true));
    // A subtitle that is the view's answer stays, as does one on screen, which can be resized.
    if (m_top > room && !isOnScreen && !scene.stacksPanels) {
        m_lines.clear();
        m_keys.clear();
        m_heatSwatches.clear();
        m_top = qCeil(addHeading(scene, title, false));
    }
    m_bottom = 4;
    if (scene.showsNotes)
        addNotes(scene, room - m_top);
}

double Surround::addHeading(const Scene& scene, const std::string& title, bool hasSubtitle) {
    double top = 8;
    if (!title.empty()) {
        const QString subtitle = hasSubtitle ? displayText(scene.subtitle) : QString();
        const double after = pageMargin + 12 +
                             QFontMetricsF(m_style.titleFont).horizontalAdvance(displayText(title));
        const Ink ink = scene.stacksPanels ? Ink::Text : Ink::Muted;
        top = addWrapped(displayText(title), m_style.titleFont, Ink::Text, top, 2);
        if (after + QFontMetricsF(m_style.font).horizontalAdvance(subtitle) <
            m_size.width() - pageMargin)
            m_lines.push_back({{after, m_lines.back().baseline.y()}, subtitle, m_style.font, ink});
        else
            top = addWrapped(subtitle, m_style.font, ink, top, 2);
        top += 1;
    }
    if (scene.panels.front().heatMap && scene.showsLegend)
        top = addHeatScale(top);
    return scene.showsLegend ? addLegend(scene.legend, top) : top;
}

double Surround::addWrapped(const QString& text, const QFont& font, Ink ink, double top,
                            int mostLines) {
    const QFontMetricsF metrics(font);
    for (const QString& line :
         wrappedText(text, font, m_size.width() - 2 * pageMargin, mostLines)) {
        m_lines.push_back({{pageMargin, top + metrics.ascent()}, line, font, ink});
        top += metrics.height() + 2;
    }
    return top;
}

double Surround::addLegend(const std::vector<LegendEntry>& legend, double top) {
    if (legend.empty())
        return top;
    const QFontMetricsF metrics(m_style.font);
    const double baseline = (legendRowHeight - metrics.height()) / 2 + metrics.ascent();
    double left = pageMargin;
    for (const LegendEntry& entry : legend) {
        if (entry.hidden && !m_isOnScreen)
            continue;
        const QString text = displayText(entry.text, 72);
        const double swatch = swatchWidth(entry);
        const double width = swatch + 5 + metrics.horizontalAdvance(text);
        if (left > pageMargin && left + width > m_size.width() - pageMargin) {
            left = pageMargin;
            top += legendRowHeight;
        }
        // Grey keys explain the notation, and step back behind the series.
        const bool notation = entry.hidden || (!entry.filtersBy &&
                                               static_cast<int>(entry.style.ink) >= seriesInkCount);
        m_keys.push_back({{left + swatch / 2, top + legendRowHeight / 2},
                          entry,
                          {left, top, width, legendRowHeight}});
        QFont font = m_style.font;
        font.setStrikeOut(entry.hidden);
        m_lines.push_back(
            {{left + swatch + 5, top + baseline}, text, font, notation ? Ink::Muted : Ink::Text});
        left += width + legendGap;
    }
    return top + legendRowHeight;
}

double Surround::addHeatScale(double top) {
    constexpr double height = 11;
    const std::vector<double>& steps = heatSteps();
    const QFontMetricsF metrics(m_style.smallFont);
    const QString slower = QStringLiteral("slower");
    const double left = pageMargin + metrics.horizontalAdvance(slower) + 8;
    const auto levels = static_cast<double>(steps.size() + 1);
    const double width = std::min(42.0, (m_size.width() - 2 * left) / levels);
    top += 3;
    m_lines.push_back({{pageMargin, top + height - 1}, slower, m_style.smallFont, Ink::Muted});
    m_lines.push_back({{left + levels * width + 8, top + height - 1},
                       QStringLiteral("faster"),
                       m_style.smallFont,
                       Ink::Muted});
    for (std::size_t level = 0; level <= steps.size(); ++level) {
        const QRectF swatch(left + static_cast<double>(level) * width, top, width, height);
        m_heatSwatches.push_back(swatch);
        if (level == steps.size() || (width < 34 && level % 2 == 1))
            continue;
        const QString text = QString::number(steps[level]) + QStringLiteral("×");
        m_lines.push_back({{swatch.right() - metrics.horizontalAdvance(text) / 2,
                            swatch.bottom() + 2 + metrics.ascent()},
                           text,
                           m_style.smallFont,
                           Ink::Text});
    }
    return top + height + metrics.height() + 4;
}

void Surround::addNotes(const Scene& scene, double room) {
    const std::size_t first = m_lines.size();
    double height = 0;
    const auto add = [&](const std::string& text, const QFont& font, Ink ink, int fewestLines) {
        const double pitch = QFontMetricsF(font).height() + 2;
        const int lines = std::clamp(static_cast<int>((room - 5 - height) / pitch), fewestLines, 3);
        height = addWrapped(displayText(text), font, ink, height, lines);
    };
    // A window always has room for the first finding, which is often the answer.
    for (const std::string& finding : scene.findings)
        add(finding, m_style.font, Ink::Text,
            (m_isOnScreen || scene.stacksPanels) && height == 0 ? 1 : 0);
    for (const std::string& note : scene.notes)
        add(note, m_style.smallFont, Ink::Muted, 0);
    m_bottom = qCeil(height) + (height == 0 ? 4 : 9);
    for (std::size_t index = first; index < m_lines.size(); ++index)
        m_lines[index].baseline.ry() += m_size.height() - height - 6;
}

void Surround::addHint(const std::string& hint) {
    QFont font = m_style.font;
    font.setPixelSize(14);
    const QFontMetricsF metrics(font);
    const double width = std::min(480.0, m_size.width() - 2 * pageMargin);
    const QStringList lines = wrappedText(displayText(hint), font, width, 10);
    const double pitch = metrics.height() + 4;
    double baseline = (m_size.height() - pitch * static_cast<double>(lines.size())) / 2;
    for (const QString& line : lines) {
        const double left = (m_size.width() - metrics.horizontalAdvance(line)) / 2;
        m_lines.push_back({{left, baseline}, line, font, Ink::Muted});
        baseline += pitch;
    }
}

void Surround::paintKey(QPainter& painter, const Key& key) const {
    const MarkerStyle& look = key.entry.style;
    const QLineF across(key.centre - QPointF(11, 0), key.centre + QPointF(11, 0));
    const auto fill = [&](double height, double opacity) {
        painter.fillRect(QRectF(across.p1() - QPointF(0, height / 2), QSizeF(22, height)),
                         m_style.colour(look.ink, opacity));
    };
    switch (key.entry.swatch) {
    case Swatch::None:
        break;
    case Swatch::Marker:
        paintMarker(painter, m_style, key.centre, look, look.flagged ? 3.2 : markerRadius);
        break;
    case Swatch::Line:
        painter.setPen(m_style.pen(look.ink, 1.8, key.entry.dash));
        painter.drawLine(across);
        break;
    case Swatch::MarkedLine:
        painter.setPen(m_style.pen(look.ink, 2, key.entry.dash));
        painter.drawLine(across);
        paintMarker(painter, m_style, key.centre,
                    {.ink = look.ink, .shape = look.shape, .hollow = true, .tail = look.tail});
        break;
    case Swatch::Arrow:
        paintArrow(painter, across, m_style.pen(Ink::Slate, 1), 0, QRectF({0, 0}, m_size));
        break;
    case Swatch::Box:
        painter.setPen(m_style.pen(look.ink, 1.2));
        painter.setBrush(m_style.colour(look.ink, look.hollow ? 0.22 : 1));
        painter.drawRect(QRectF(key.centre - QPointF(5, 5), QSizeF(10, 10)));
        break;
    case Swatch::Band:
        fill(11, 0.22);
        break;
    case Swatch::Strip:
        fill(5, 1);
        break;
    }
}

std::optional<FacetValue> Surround::keyAt(QPointF pixel) const {
    const auto key =
        std::ranges::find_if(m_keys, [&](const Key& one) { return one.bounds.contains(pixel); });
    return key == m_keys.end() ? std::nullopt : key->entry.filtersBy;
}

void Surround::paint(QPainter& painter) const {
    for (std::size_t level = 0; level < m_heatSwatches.size(); ++level)
        painter.fillRect(m_heatSwatches[level], m_style.heatColour(static_cast<int>(level)));
    for (const Key& key : m_keys) {
        painter.setOpacity(key.entry.hidden ? 0.25 : 1);
        paintKey(painter, key);
    }
    painter.setOpacity(1);
    for (const Line& line : m_lines) {
        painter.setFont(line.font);
        painter.setPen(m_style.colour(line.ink));
        painter.drawText(line.baseline, line.text);
    }
}

} // namespace rafter
