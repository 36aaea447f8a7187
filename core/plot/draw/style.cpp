#include "core/plot/draw/style.h"

#include "core/base/text.h"

#include <QFontInfo>
#include <QGuiApplication>

#include <array>

namespace rafter {
namespace {

// Okabe and Ito's colours, then Paul Tol's: both sets stay apart under colour blindness.
constexpr std::array<QRgb, 17> lightInks{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9,
                                         0x332288, 0x999933, 0x882255, 0x6b7785, 0x1a8a8f, 0xaa4499,
                                         0x8c5a2b, 0xcc6677, 0x1d232b, 0x5d6875, 0xc4122f};
constexpr std::array<QRgb, 17> darkInks{0x4da6e8, 0xff8a47, 0x2fc79b, 0xe79bc5, 0xf2c14e, 0xa5dcff,
                                        0x9c8cf5, 0xc2c25a, 0xd9648f, 0x9aa6b4, 0x4cc4c9, 0xd981cb,
                                        0xc99563, 0xee94a3, 0xe8ebef, 0xa0aab6, 0xff6b7d};

// Orange loses and blue gains; one colour more than heatSteps() has steps.
constexpr std::array<QRgb, 11> lightHeat{0xd9853b, 0xeda55e, 0xf7c48d, 0xfce3c4, 0xf4f3f0, 0xdcebf5,
                                         0xb9d8ec, 0x92c1e0, 0x6aa7d2, 0x458bc2, 0x2b6fae};
constexpr std::array<QRgb, 11> darkHeat{0xa35c1c, 0x854f21, 0x664226, 0x49372a, 0x2c2f34, 0x263a4c,
                                        0x254a68, 0x255b86, 0x286ea5, 0x3584c2, 0x529edb};

QFont plotFont(int pixels, QFont::Weight weight = QFont::Normal) {
    QFont font(QFontInfo(QGuiApplication::font()).family());
    font.setPixelSize(pixels);
    font.setWeight(weight);
    // Hinted widths depend on the resolution, and labels are placed once for all of them.
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    return font;
}

} // namespace

PlotStyle::PlotStyle(Theme chosen)
    : theme(chosen), titleFont(plotFont(16, QFont::Bold)), boldFont(plotFont(12, QFont::Bold)),
      font(plotFont(12)), smallFont(plotFont(11)) {
    const bool light = theme == Theme::Light;
    background = QColor(light ? 0xffffff : 0x1b1e23);
    card = QColor(light ? 0xfbfcfd : 0x282c33);
    grid = QColor(light ? 0xe3e6ea : 0x31363e);
    minorGrid = QColor(light ? 0xf4f5f7 : 0x22262c);
    axis = QColor(light ? 0x8a94a0 : 0x6c7682);
}

QColor PlotStyle::colour(Ink ink, double opacity) const {
    QColor result((theme == Theme::Light ? lightInks : darkInks).at(static_cast<std::size_t>(ink)));
    result.setAlphaF(static_cast<float>(opacity));
    return result;
}

QColor PlotStyle::textColour(Ink ink) const {
    const bool pale = ink == Ink::Pink || ink == Ink::Amber || ink == Ink::Sky || ink == Ink::Olive;
    if (theme == Theme::Dark || static_cast<int>(ink) >= seriesInkCount)
        return colour(ink);
    return colour(ink).darker(pale ? 145 : 112);
}

QColor PlotStyle::heatColour(int level) const {
    return {(theme == Theme::Light ? lightHeat : darkHeat).at(static_cast<std::size_t>(level))};
}

QPen PlotStyle::pen(Ink ink, double width, Dash dash, double opacity) const {
    QPen result(colour(ink, opacity), width, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin);
    if (dash == Dash::Dashed)
        result.setDashPattern({6 / width, 4 / width});
    else if (dash == Dash::Dotted)
        result.setDashPattern({1.5 / width, 2.5 / width});
    return result;
}

QString displayText(std::string_view text, std::size_t mostCharacters) {
    return QString::fromStdString(elided(validUtf8(text), mostCharacters))
        .remove(QChar(0xfffe))
        .remove(QChar(0xffff));
}

} // namespace rafter
