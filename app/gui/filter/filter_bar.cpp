#include "app/gui/filter/filter_bar.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/filter/filter_chip.h"
#include "core/base/units.h"

#include <QAction>
#include <QCheckBox>
#include <QHBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QSlider>

namespace rafter::gui {

FilterBar::FilterBar(const Workbench& bench)
    : m_bench(bench), m_search(lineEdit("search", "Search the rows", "Search: down_proj m>1024")),
      m_oneStep(new QCheckBox("Tokens")), m_slider(new QSlider(Qt::Horizontal)),
      m_tokens(plainLabel("tokensValue")), m_clear(new QToolButton) {
    identify(this, "filter", "Filter");
    createSearch();
    createSlider();
    identify(m_clear, "clearFilter", "Show every row");
    m_clear->setText("Show All");
    m_clear->setAutoRaise(true);
    connect(m_clear, &QToolButton::clicked, this,
            [this] { m_bench.rows.changeListing([](Listing& listing) { listing.filter = {}; }); });

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(6, 2, 4, 2);
    row->setSpacing(5);
    row->addWidget(m_search, 2);
    for (const Facet facet : allFacets) {
        auto* chip = new FilterChip(bench.rows, facet);
        row->addWidget(chip);
    }
    row->addSpacing(6);
    row->addWidget(m_oneStep);
    row->addWidget(m_slider, 2);
    row->addWidget(m_tokens);
    row->addStretch(1);
    row->addWidget(m_clear);
    connect(&bench.rows, &RowStore::listingAsked, this, &FilterBar::showFilter);
    connect(&bench.rows, &RowStore::listingChanged, this, &FilterBar::showOutcome);
    showFilter();
}

void FilterBar::focusSearch() {
    m_search->setFocus();
    m_search->selectAll();
}

// While the search is empty, Undo and Redo are meant for the session.
bool FilterBar::eventFilter(QObject* /*search*/, QEvent* event) {
    const auto* key =
        event->type() == QEvent::ShortcutOverride ? static_cast<QKeyEvent*>(event) : nullptr;
    return key && m_search->text().isEmpty() &&
           (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo));
}

void FilterBar::createSearch() {
    m_search->installEventFilter(this);
    m_search->setToolTip("Finds text in names, words, devices and kernels, and compares words and "
                         "fields:\nm=1   m=16..64   m>1024   recipe!=bf16   speedup>1.2\n"
                         "Enter selects what matches (Ctrl+F)");
    m_search->setClearButtonEnabled(true);
    m_search->addAction(icon(Glyph::Search, Tone::Muted), QLineEdit::LeadingPosition);
    QAction* cancel = m_search->QWidget::addAction("Clear the Search", Qt::Key_Escape, m_search,
                                                   &QLineEdit::clear);
    cancel->setShortcutContext(Qt::WidgetShortcut);
    m_search->setMinimumWidth(fontMetrics().horizontalAdvance('x') * 18);
    m_search->setMaximumWidth(fontMetrics().horizontalAdvance('x') * 40);
    connect(m_search, &QLineEdit::textChanged, this, [this](const QString& text) {
        m_bench.rows.changeListing(
            [&](Listing& listing) { listing.filter.search = text.toStdString(); });
    });
    connect(m_search, &QLineEdit::returnPressed, this,
            [this] { m_bench.rows.select(m_bench.rows.current()->matching); });
}

void FilterBar::createSlider() {
    identify(m_oneStep, "oneStep", "Show one step of the model");
    identify(m_slider, "tokensSlider", "Tokens in the step");
    m_oneStep->setToolTip(
        "Show the model at one token count: 1 is a decode step, and more are a prefill");
    m_slider->setPageStep(1);
    m_slider->setMinimumWidth(70);
    m_slider->setMaximumWidth(220);
    m_tokens->setWordWrap(false);
    m_tokens->setMinimumWidth(fontMetrics().horizontalAdvance("88,888"));
    const auto choose = [this](bool oneStep) {
        const std::vector<std::int64_t>& values = m_bench.rows.current()->index->tokenValues();
        m_bench.rows.changeListing([&](Listing& listing) {
            listing.filter.tokens =
                oneStep ? std::optional(values.at(m_slider->value())) : std::nullopt;
        });
    };
    connect(m_oneStep, &QCheckBox::clicked, this, choose);
    connect(m_slider, &QSlider::valueChanged, this, [choose] { choose(true); });
}

void FilterBar::showFilter() {
    const RowFilter& filter = m_bench.rows.listing().filter;
    const RowIndex& index = *m_bench.rows.current()->index;
    const std::vector<std::int64_t>& values = index.tokenValues();
    const std::optional<std::int64_t> tokens = index.tokensOf(filter);
    if (m_search->text() != toQt(filter.search))
        m_search->setText(toQt(filter.search));
    const QSignalBlocker quiet(m_slider);
    m_slider->setRange(0, std::max(0, static_cast<int>(values.size()) - 1));
    if (tokens)
        m_slider->setValue(static_cast<int>(std::ranges::find(values, *tokens) - values.begin()));
    m_oneStep->setChecked(tokens.has_value());
    m_tokens->setText(tokens ? toQt(formatCount(static_cast<double>(*tokens))) : "all");
    for (QWidget* part : QList<QWidget*>{m_oneStep, m_slider, m_tokens})
        part->setVisible(values.size() > 1);
    RowFilter acting = filter;
    acting.tokens = values.size() > 1 ? tokens : std::nullopt;
    m_clear->setVisible(acting != RowFilter());
}

void FilterBar::showOutcome() {
    showFilter();
    const QString problem = toQt(m_bench.rows.current()->searchProblem);
    QPalette colours;
    if (!problem.isEmpty()) {
        colours.setColor(QPalette::Text, toneColour(Tone::Bad));
        m_bench.remark(problem);
    }
    m_search->setPalette(colours);
}

} // namespace rafter::gui
