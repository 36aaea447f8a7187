#include "app/gui/filter/filter_chip.h"

#include "app/gui/common/text.h"
#include "app/gui/common/theme.h"
#include "core/base/text.h"

#include <QAction>

namespace rafter::gui {
namespace {

constexpr std::size_t mostListedValues = 400; // the search finds the rest

} // namespace

FilterChip::FilterChip(RowStore& rows, Facet facet)
    : CheckListButton(toQt(nameOf(facet)) + "Chip", toQt(nameOf(facet))), m_rows(rows),
      m_facet(facet) {
    for (const bool showsNone : {false, true}) {
        auto* action = new QAction(showsNone ? "Tick None" : "Tick All", this);
        action->setObjectName(objectName() + (showsNone ? "None" : "All"));
        connect(action, &QAction::triggered, this, [this, showsNone] {
            m_rows.changeListing(
                [&](Listing& listing) { listing.filter[m_facet] = {{}, showsNone}; });
            if (showsNone) // something is to be ticked next
                click();
        });
        addFooter(action);
    }
    connect(this, &CheckListButton::chosenChanged, this, &FilterChip::choose);
    connect(&rows, &RowStore::rowsChanged, this, &FilterChip::listValues);
    connect(&rows, &RowStore::listingAsked, this, &FilterChip::showChoice);
    showChoice();
}

void FilterChip::changeEvent(QEvent* event) {
    if (std::exchange(m_theme, currentTheme()) != currentTheme())
        showChoice();
    CheckListButton::changeEvent(event);
}

void FilterChip::listValues() {
    const RowSet& set = *m_rows.current();
    const Names& values = set.index->values(m_facet);
    m_values.assign(std::min(values.size(), mostListedValues), {});
    std::size_t unnamed = m_values.size();
    for (std::size_t row = 0; unnamed > 0; ++row) {
        const std::size_t place = set.index->valueIndex(m_facet, row);
        if (place >= m_values.size() || !m_values[place].text.isEmpty())
            continue;
        m_values[place] = {toQt(values[place]), toQt(facetText((*set.rows)[row], m_facet))};
        --unnamed;
    }
    setItems(m_values);
    showChoice();
}

void FilterChip::showChoice() {
    const FacetChoice& choice = m_rows.listing().filter[m_facet];
    QStringList ticked;
    QString first;
    for (const CheckItem& value : m_values) {
        if (!choice.shows(value.id.toStdString()))
            continue;
        ticked << value.id;
        first = first.isEmpty() ? value.text : first;
    }
    QString title = toQt(nameOf(m_facet));
    title[0] = title[0].toUpper();
    const bool isActive = !choice.showsAll();
    setCaption(!isActive ? title
               : ticked.size() == 1
                   ? toQt(elided(first.toStdString(), 18))
                   : QString("%1: %2 of %3").arg(title).arg(ticked.size()).arg(m_values.size()));
    setChosen(ticked);
    setStyleSheet(
        QString(
            "#%1 { border: 1px solid %2; border-radius: 10px; padding: 1px 6px; background: %3 }")
            .arg(objectName(), isActive ? toneColour(Tone::Accent).name() : "palette(mid)",
                 isActive ? toneBackground(Tone::Accent).name() : "palette(base)"));
    setVisible(isActive || m_values.size() > 1);
}

void FilterChip::choose(const QStringList& ticked) {
    m_rows.changeListing([&](Listing& listing) {
        FacetChoice& choice = listing.filter[m_facet];
        for (const CheckItem& value : m_values) {
            if (choice.shows(value.id.toStdString()) != ticked.contains(value.id))
                choice.toggle(value.id.toStdString());
        }
    });
}

} // namespace rafter::gui
