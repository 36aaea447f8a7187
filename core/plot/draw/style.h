#pragma once

#include "core/plot/scene.h"

#include <QColor>
#include <QFont>
#include <QPen>

namespace rafter {

// Colours and fonts. Sizes are in pixels of 1/96 inch on every device.
struct PlotStyle {
    explicit PlotStyle(Theme chosen = Theme::Light);

    QColor colour(Ink ink, double opacity = 1) const;
    QColor textColour(Ink ink) const; // the same hue, with contrast enough for small text
    QColor heatColour(int level) const;
    QPen pen(Ink ink, double width, Dash dash = Dash::Solid, double opacity = 1) const;

    Theme theme;
    QColor background;
    QColor card;
    QColor grid;
    QColor minorGrid;
    QColor axis;
    QFont titleFont;
    QFont boldFont;
    QFont font;
    QFont smallFont;
};

// On one line and without control codes, which XML cannot carry.
QString displayText(std::string_view text, std::size_t mostCharacters = 600);

} // namespace rafter
