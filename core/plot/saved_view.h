#pragma once

#include "core/plot/scenes.h"

// Views as a session keeps them.
namespace rafter {

struct SavedView {
    FigureSpec spec; // only what the user chose: neither rows, devices nor analysis options
    std::optional<Viewport> viewport; // unset: fitted

    // The saved choices, with everything else taken from `context`.
    FigureSpec appliedTo(const FigureSpec& context) const;
};

std::string savedViewText(const SavedView& view);
// Whatever this release does not know, or cannot read, stays at its default.
SavedView savedViewFromText(std::string_view text);

// By name, as in setting::savedViews.
using SavedViews = std::map<std::string, SavedView>;
SavedViews savedViewsOf(const SessionData& session);
std::string savedViewsSetting(const SavedViews& views);

} // namespace rafter
