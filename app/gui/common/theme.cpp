#include "app/gui/common/theme.h"

#include "core/base/resources.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QProxyStyle>
#include <QSettings>
#include <QStyleOption>
#include <QSvgRenderer>

#include <array>

namespace rafter::gui {
namespace {

constexpr const char* themeKey = "window/theme";

bool isDark(const QPalette& palette) {
    return palette.color(QPalette::Window).lightness() < 128;
}

QColor blend(const QColor& from, const QColor& to, float share) {
    const auto mix = [share](float a, float b) { return a + (b - a) * share; };
    return QColor::fromRgbF(mix(from.redF(), to.redF()), mix(from.greenF(), to.greenF()),
                            mix(from.blueF(), to.blueF()));
}

QPalette themePalette(bool dark) {
    const QColor window(dark ? 0x272b33 : 0xf3f4f6);
    const QColor base(dark ? 0x1b1e24 : 0xffffff);
    const QColor text(dark ? 0xe3e6ec : 0x1d2330);
    QPalette palette(QColor(dark ? 0x323741 : 0xf6f7f9), window);
    for (const auto role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, blend(text, window, 0.55F));
    }
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::AlternateBase, blend(base, text, 0.035F));
    palette.setColor(QPalette::PlaceholderText, blend(text, base, 0.42F));
    palette.setColor(QPalette::Mid, blend(window, text, 0.2F));
    palette.setColor(QPalette::Highlight, QColor(dark ? 0x2f6ab8 : 0x2569c3));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, QColor(dark ? 0x7db4ff : 0x1a5fb8));
    return palette;
}

// Fusion derives outlines from the window's colour, which hides them in a dark one.
class OutlinedFusion : public QProxyStyle {
public:
    OutlinedFusion() : QProxyStyle("fusion") {}

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        const bool field = element == PE_FrameLineEdit && !option->state.testFlag(State_HasFocus);
        if (!isDark(option->palette) || !(field || element == PE_IndicatorCheckBox))
            return;
        painter->save();
        painter->setPen(option->palette.color(field ? QPalette::Mid : QPalette::PlaceholderText));
        painter->setBrush(Qt::NoBrush);
        painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
        painter->restore();
    }

    // Headings get the padding that their cells have.
    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
        const auto* header = qstyleoption_cast<const QStyleOptionHeader*>(option);
        if (element != CE_HeaderLabel || !header)
            return QProxyStyle::drawControl(element, option, painter, widget);
        QStyleOptionHeader padded = *header;
        padded.rect.adjust(headingPadding, 0, -headingPadding, 0);
        QProxyStyle::drawControl(element, &padded, painter, widget);
    }

    QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                           const QWidget* widget) const override {
        return QProxyStyle::sizeFromContents(type, option, contents, widget) +
               QSize(type == CT_HeaderSection ? 2 * headingPadding : 0, 0);
    }

private:
    static constexpr int headingPadding = 5;
};

// Draws from the text of an SVG, which is asked for each time since it may follow the theme.
class SvgEngine : public QIconEngine {
public:
    using Drawing = std::function<QByteArray(QIcon::Mode mode)>;

    explicit SvgEngine(Drawing drawing) : m_drawing(std::move(drawing)) {}

    QIconEngine* clone() const override { return new SvgEngine(m_drawing); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State) override {
        QSvgRenderer(m_drawing(mode)).render(painter, rect);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap image(size);
        image.fill(Qt::transparent);
        QPainter painter(&image);
        paint(&painter, image.rect(), mode, state);
        return image;
    }

private:
    Drawing m_drawing;
};

// In the order of Glyph, on a grid of 16.
constexpr std::array glyphPaths{
    "M8 3v10M3 8h10",
    "M4.5 2.8v10.4L13 8z",
    "M3.5 3.5h9v9h-9z",
    "M8 10V2M5 4.8L8 2l3 2.8M2.5 9v4.5h11V9",
    "M2.5 7a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0 -9 0M10.5 10.5L14 14",
    "M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4"
    "M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5",
    "M2 3h12v7.5H2zM8 10.5v3M5 13.5h6",
    "M4 4l8 8M12 4l-8 8",
    "M1.5 8a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0 -13 0M8 7.5V11M8 5v.2",
    "M8 2L1.5 13.5h13zM8 6.5v3M8 11.4v.2",
    "M6 3.5L10.5 8L6 12.5",
    "M3.5 6L8 10.5L12.5 6",
    "",
};

} // namespace

QString themeChoice() {
    return QSettings().value(themeKey, "system").toString();
}

void applyTheme(const QString& choice) {
    static const bool desktopIsDark = isDark(QApplication::palette());
    if (choice != themeChoice())
        QSettings().setValue(themeKey, choice);
    // Fusion is the one style that takes every colour from the palette.
    if (!dynamic_cast<OutlinedFusion*>(QApplication::style()))
        QApplication::setStyle(new OutlinedFusion);
    QApplication::setPalette(themePalette(choice == "system" ? desktopIsDark : choice == "dark"));
}

Theme currentTheme() {
    return isDark(QApplication::palette()) ? Theme::Dark : Theme::Light;
}

QColor toneColour(Tone tone) {
    constexpr std::array<QRgb, 5> light{0x5d6675, 0x1a5fb8, 0x0b7552, 0x935b00, 0xbb2d1d};
    constexpr std::array<QRgb, 5> dark{0x9aa3b2, 0x7db4ff, 0x4fcf9f, 0xf0b552, 0xff8b7c};
    return (currentTheme() == Theme::Dark ? dark : light).at(static_cast<std::size_t>(tone));
}

QColor toneBackground(Tone tone) {
    return blend(QApplication::palette().color(QPalette::Base), toneColour(tone), 0.12F);
}

QIcon icon(Glyph glyph, std::optional<Tone> tone) {
    return QIcon(new SvgEngine([glyph, tone](QIcon::Mode mode) {
        const bool disabled = mode == QIcon::Disabled;
        const QColor colour =
            tone && !disabled
                ? toneColour(*tone)
                : QApplication::palette().color(disabled ? QPalette::Disabled : QPalette::Active,
                                                QPalette::ButtonText);
        const bool solid = glyph == Glyph::Play || glyph == Glyph::Stop;
        return QString("<svg viewBox='0 0 16 16'><path d='%1' stroke='%2' fill='%3' "
                       "stroke-width='1.4' stroke-linecap='round' stroke-linejoin='round'/></svg>")
            .arg(glyphPaths.at(static_cast<std::size_t>(glyph)), colour.name(),
                 solid ? colour.name() : "none")
            .toUtf8();
    }));
}

QIcon applicationIcon() {
    return QIcon(new SvgEngine([](QIcon::Mode) {
        const std::string_view svg = findResource("icons/rafter.svg").value_or("");
        return QByteArray(svg.data(), static_cast<qsizetype>(svg.size()));
    }));
}

} // namespace rafter::gui
