#pragma once

#include "core/plot/figure_spec.h"

#include <QColor>
#include <QIcon>

namespace rafter::gui {

// "system", "light" or "dark". The choice is remembered.
QString themeChoice();
void applyTheme(const QString& choice);
Theme currentTheme();

enum class Tone { Muted, Accent, Good, Warning, Bad };
QColor toneColour(Tone tone);     // for text
QColor toneBackground(Tone tone); // under ordinary text

// Line drawings in the theme's colours, sharp at any scale.
enum class Glyph {
    Add,
    Play,
    Stop,
    Export,
    Search,
    Chip,
    Server,
    Close,
    Info,
    Warning,
    Folded,
    Unfolded,
    None
};
QIcon icon(Glyph glyph, std::optional<Tone> tone = std::nullopt);
QIcon applicationIcon();

} // namespace rafter::gui
