#include "app/gui/document/row_store.h"

#include <algorithm>
#include <utility>

namespace rafter::gui {
namespace {

// Selecting a whole model would say nothing about it.
constexpr std::size_t mostEntriesToSelect = 4;

// What stays the same about a row while its shape is edited or measured.
using RowIdentity = std::pair<std::int64_t, std::size_t>;

RowIdentity identityOf(const Row& row) {
    if (row.entryId == 0 || !row.device)
        return {row.entryId, std::hash<const Result*>()(row.result.get())};
    return {row.entryId, std::hash<std::string>()(row.device->id)};
}

} // namespace

RowStore::RowStore(Document& document, Environment& environment)
    : m_document(document), m_environment(environment) {
    m_timer.setSingleShot(true);
    connect(&m_timer, &QTimer::timeout, this, &RowStore::build);
    connect(&document, &Document::changed, this, &RowStore::schedule);
    connect(&document, &Document::entriesAdded, this, [this](const std::vector<std::int64_t>& ids) {
        if (ids.size() <= mostEntriesToSelect)
            m_entriesToSelect = ids;
    });
    connect(&m_task, &LatestTask::failed, this, [this](const QString& message) {
        install(std::make_shared<RowSet>());
        emit failed(message);
    });
}

void RowStore::changeListing(const std::function<void(Listing&)>& change) {
    const Listing before = m_listing;
    change(m_listing);
    if (m_listing == before)
        return;
    schedule();
    emit listingAsked();
}

void RowStore::showModelAt(std::optional<std::int64_t> tokens) {
    changeListing([&](Listing& listing) {
        listing.filter = {.tokens = tokens};
        listing.groupsLayers = true;
    });
}

void RowStore::setSparing(bool sparing) {
    m_sparing = sparing;
    if (!sparing && m_timer.isActive())
        m_timer.start(0);
}

EntryIds RowStore::selectedEntries() const {
    EntryIds ids;
    for (const std::size_t index : m_selection)
        ids.insert(rows()[index].entryId);
    ids.erase(0);
    return ids;
}

void RowStore::select(RowIndices indices, const QObject* origin) {
    std::erase_if(indices, [this](std::size_t index) { return index >= rows().size(); });
    m_selection = std::move(indices);
    emit selectionChanged(origin);
}

void RowStore::schedule() {
    m_stale = true;
    if (isBusy())
        return;
    const bool onlyListing = m_current->snapshot == m_document.snapshot();
    const qint64 pause = std::max<qint64>(400, 10 * m_buildMilliseconds);
    m_timer.start(m_sparing && !onlyListing ? static_cast<int>(pause) : 0);
}

void RowStore::build() {
    m_stale = false;
    m_buildClock.start();
    m_task.start([this, snapshot = m_document.snapshot(), before = m_current,
                  listing = m_listing](const Progress&) -> Finish {
        RowSet set =
            buildRowSet(*before, snapshot, settle(&snapshot->data, {}, m_environment), listing);
        return [this, next = shareLarge(std::move(set))] { install(next); };
    });
}

void RowStore::install(std::shared_ptr<const RowSet> next) {
    m_buildMilliseconds = m_buildClock.elapsed();
    const bool newRows = next->rows != m_current->rows;
    const bool selectsNew = newRows && !m_entriesToSelect.empty();
    if (newRows)
        m_selection = carrySelection(*next);
    m_current = std::move(next);
    const bool hasMoved = !selectsNew && keepSelectionInView();
    if (m_stale)
        schedule();
    emit listingChanged();
    if (newRows)
        emit rowsChanged();
    if (selectsNew || hasMoved)
        emit selectionChanged(nullptr);
}

// Commands must not act on rows that the filter hides. Where the slider has moved a few to another
// step, the selection goes with them. Returns whether it changed.
bool RowStore::keepSelectionInView() {
    constexpr std::size_t mostFollowed = 32;
    const RowSet& set = *m_current;
    const RowIndices before = m_selection;
    const auto isHidden = [&](std::size_t row) {
        return set.sifted->visibility[row] == Visibility::Hidden;
    };
    for (std::size_t& row : m_selection) {
        const auto isAlike = [&](std::size_t other) {
            return std::ranges::all_of(
                std::array{Facet::Layer, Facet::Device, Facet::Recipe}, [&](Facet facet) {
                    return set.index->valueIndex(facet, other) == set.index->valueIndex(facet, row);
                });
        };
        if (!isHidden(row) || before.size() > mostFollowed)
            continue;
        if (const auto alike = std::ranges::find_if(set.matching, isAlike);
            alike != set.matching.end())
            row = *alike;
    }
    std::erase_if(m_selection, isHidden);
    return m_selection != before;
}

RowIndices RowStore::carrySelection(const RowSet& next) {
    const std::vector<Row>& after = *next.rows;
    RowIndices carried;
    for (std::size_t index = 0; !m_entriesToSelect.empty() && index < after.size(); ++index) {
        if (std::ranges::count(m_entriesToSelect, after[index].entryId) > 0)
            carried.push_back(index);
    }
    if (!carried.empty() || next.snapshot == m_document.snapshot())
        m_entriesToSelect.clear();
    if (!carried.empty() || m_selection.empty() ||
        next.snapshot->generation != m_current->snapshot->generation)
        return carried;

    std::vector<RowIdentity> selected;
    selected.reserve(m_selection.size());
    for (const std::size_t index : m_selection)
        selected.push_back(identityOf(rows()[index]));
    const RowIdentity lead = selected.front();
    std::ranges::sort(selected);
    for (std::size_t index = 0; index < after.size(); ++index) {
        const RowIdentity identity = identityOf(after[index]);
        if (!std::ranges::binary_search(selected, identity))
            continue;
        carried.push_back(index);
        if (identity == lead)
            std::swap(carried.front(), carried.back());
    }
    return carried;
}

} // namespace rafter::gui
