#include "app/gui/pages/window_memory.h"

#include "app/gui/common/text.h"
#include "app/gui/pages/advice_page.h"
#include "app/gui/table/row_columns.h"
#include "app/gui/views/plot_view.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace rafter::gui {
namespace {

constexpr qsizetype mostKeptSelected = 200;
constexpr std::size_t mostRowsUnfiltered = 100; // of a model, in a session that was never shown

QJsonObject objectOf(const std::string& text) {
    return QJsonDocument::fromJson(QByteArray::fromStdString(text)).object();
}

std::string compactText(const QJsonObject& object) {
    return QJsonDocument(object).toJson(QJsonDocument::Compact).toStdString();
}

} // namespace

WindowMemory::WindowMemory(const Workbench& bench, ViewTabs& views)
    : QObject(&views), m_bench(bench), m_views(views) {
    m_delay.setSingleShot(true);
    m_delay.setInterval(1000); // a drag is written once
    connect(&m_delay, &QTimer::timeout, this, &WindowMemory::keepNow);
    connect(&bench.document, &Document::aboutToReplace, this, &WindowMemory::keepNow);
    connect(&bench.document, &Document::opened, this, &WindowMemory::restoreListing);
    connect(&bench.rows, &RowStore::rowsChanged, this, &WindowMemory::restoreViews);
    const auto keepSoon = [this] { m_delay.start(); };
    connect(&bench.rows, &RowStore::listingChanged, this, keepSoon);
    connect(&bench.rows, &RowStore::selectionChanged, this, keepSoon);
    connect(&views, &ViewTabs::arranged, this, keepSoon);
}

// A session that was only looked at stays as it is.
void WindowMemory::keepNow() {
    m_delay.stop();
    if (m_waiting || m_kept.isEmpty())
        return;
    if (const QJsonObject now = state(); std::exchange(m_kept, now) != now)
        m_bench.document.keep(setting::window, compactText(now));
}

QJsonObject WindowMemory::state() const {
    const Listing& listing = m_bench.rows.listing();
    QJsonObject views;
    for (const PlotView* plot : m_views.plots()) {
        SavedView saved = plot->saved();
        saved.spec.filter = {};
        saved.spec.baselineRun = 0;
        views[plot->objectName()] = objectOf(savedViewText(saved));
    }
    QJsonArray selected;
    for (const std::size_t row : m_bench.rows.selection()) {
        if (selected.size() < mostKeptSelected)
            selected << toQt(rowKeyOf(m_bench.rows.rows()[row]));
    }
    return {{"tab", m_views.currentWidget()->objectName()},
            {"rows", objectOf(savedViewText(
                         {{.filter = listing.filter, .baselineRun = listing.baselineRun}}))},
            {"sort",
             listing.sortColumn < 0 ? QString() : toQt(rowColumns().at(listing.sortColumn).name)},
            {"descending", listing.descending},
            {"grouped", listing.groupsLayers},
            {"open", QJsonArray::fromStringList(
                         toQtList({listing.openLayers.begin(), listing.openLayers.end()}))},
            {"selected", selected},
            {"views", views},
            {"advice", m_views.advice().controls().saved()}};
}

void WindowMemory::restoreListing() {
    m_tabWhenOpened = m_views.currentIndex();
    const QJsonObject& kept =
        m_waiting.emplace(objectOf(m_bench.document.snapshot()->data.setting(setting::window)));
    const FigureSpec rows = savedViewFromText(compactText(kept["rows"].toObject())).spec;
    const auto sorted =
        std::ranges::find(rowColumns(), kept["sort"].toString().toStdString(), &RowColumn::name);
    m_bench.rows.changeListing([&](Listing& listing) {
        listing = {rows.filter, rows.baselineRun,
                   sorted == rowColumns().end() ? -1
                                                : static_cast<int>(sorted - rowColumns().begin()),
                   kept["descending"].toBool(), kept["grouped"].toBool()};
        for (const QJsonValue layer : kept["open"].toArray())
            listing.openLayers.insert(layer.toString().toStdString());
    });
}

void WindowMemory::restoreViews() {
    const RowSet& set = *m_bench.rows.current();
    if (!m_waiting || set.snapshot->generation != m_bench.document.snapshot()->generation)
        return;
    const QJsonObject kept = *std::exchange(m_waiting, {});
    std::map<std::string, qsizetype> places;
    for (const QJsonValue key : kept["selected"].toArray())
        places.emplace(key.toString().toStdString(), std::ssize(places));
    std::map<qsizetype, std::size_t> found;
    for (std::size_t row = 0; found.size() < places.size() && row < set.rows->size(); ++row) {
        if (const auto place = places.find(rowKeyOf((*set.rows)[row])); place != places.end())
            found.emplace(place->second, row);
    }
    RowIndices selection;
    for (const auto& [place, row] : found)
        selection.push_back(row);
    m_bench.rows.select(std::move(selection));
    if (kept.isEmpty() && set.rows->size() > mostRowsUnfiltered &&
        set.index->tokenValues().size() > 1)
        m_bench.rows.showModelAt(set.index->tokenValues().front());
    for (PlotView* plot : m_views.plots())
        plot->restore(savedViewFromText(compactText(kept["views"][plot->objectName()].toObject())));
    m_views.advice().controls().restore(kept["advice"].toObject());
    if (m_views.currentIndex() ==
        m_tabWhenOpened) // unless a file that came with the start chose one
        m_views.showPage(kept["tab"].toString(toQt(nameOf(firstViewOf(set.snapshot->data)))));
    m_kept = state();
}

} // namespace rafter::gui
