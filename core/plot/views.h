#pragma once

#include "core/analysis/row.h"

namespace rafter {

struct FigureSpec;
struct Scene;
struct SessionData;

// In the order of the table in views.cpp, which is that of the window's tabs.
enum class ViewKind { Roofline, Time, Payoff, Sweep, Breakdown, Accuracy, Bandwidth, Serving };
const Names& namesOf(ViewKind);

struct View {
    // What a FigureSpec can choose. The window has a control for each, and `export` a flag.
    enum Choice {
        Colours = 1,
        Roofs = 2,
        Subject = 4,
        Quantized = 8,
        XAxis = 16,
        YAxis = 32,
        Metric = 64,
        Question = 128, // the words of `rafter serving`, which the session keeps
        Points = 256    // one for each row, which can be coloured by run and have its label pinned
    };

    std::string name;
    std::string title;
    std::string description;
    // A dimension or recipe that does not apply throws InputError.
    Scene (*build)(const std::vector<Row>& rows, const FigureSpec& spec) = nullptr;
    int choices = 0;
    int placeInReport = 0;

    bool offers(Choice choice) const { return (choices & choice) != 0; }
};

const View& viewOf(ViewKind kind);
std::vector<ViewKind> allViews();
// The view to open on: the roofline, unless the session holds only a `rafter serving` query.
ViewKind firstViewOf(const SessionData& session);

} // namespace rafter
