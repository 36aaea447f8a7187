#include "app/gui/views/view_controls.h"
#include "app/gui/common/text.h"
#include "core/plot/saved_view.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

#include <algorithm>

namespace rafter::gui {
namespace {

// Leaves an unchanged list alone, so that an open popup survives new rows.
void setComboItems(QComboBox* combo, const QStringList& items, qsizetype current) {
    if (!combo)
        return;
    QStringList held;
    for (int index = 0; index < combo->count(); ++index)
        held.append(combo->itemText(index));
    if (held != items) {
        combo->clear();
        combo->addItems(items);
    }
    combo->setCurrentIndex(std::max(0, static_cast<int>(current)));
    combo->setEnabled(items.size() > 1);
}

std::vector<std::pair<ColourBy, QString>> colourChoices(ViewKind view) {
    if (!viewOf(view).offers(View::Points))
        return {{ColourBy::Auto, "side by side"}, {ColourBy::Device, "overlaid"}};
    return {{ColourBy::Auto, "automatically"},
            {ColourBy::Recipe, "by recipe"},
            {ColourBy::Device, "by device, overlaid"},
            {ColourBy::Run, "by run"},
            {ColourBy::Provider, "by provider"}};
}

} // namespace

ViewControls::ViewControls(ViewKind kind, QWidget* parent)
    : QWidget(parent), m_spec{.view = kind}, m_layout(new QHBoxLayout(this)) {
    m_layout->setContentsMargins({});
    if (viewOf(kind).offers(View::Subject)) {
        addSubjectControls();
    }
    if (viewOf(kind).offers(View::Colours)) {
        m_colourBy = addCombo(
            "colourBy", viewOf(kind).offers(View::Points) ? "Colour" : "",
            "What to colour by. Each device has its own panel unless you colour by device",
            [this](int index) { m_spec.colourBy = colourChoices(m_spec.view).at(index).first; });
    }
    if (viewOf(kind).offers(View::Roofs))
        addRoofsMenu();
    addShowMenu();
    showSpec();
}

QComboBox* ViewControls::addCombo(const QString& name, const QString& label,
                                  const QString& description,
                                  const std::function<void(int)>& chosen) {
    auto* combo = new QComboBox(this);
    combo->setObjectName(name);
    combo->setAccessibleName(description);
    combo->setToolTip(description);
    combo->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    combo->setMinimumWidth(56);
    if (!label.isEmpty())
        m_layout->addWidget(new QLabel(label, this));
    m_layout->addWidget(combo);
    connect(combo, &QComboBox::activated, this, [this, chosen](int index) {
        chosen(index);
        emit changed();
    });
    return combo;
}

QMenu* ViewControls::addMenu(const QString& name, const QString& text, const QString& description) {
    auto* button = new QPushButton(text, this);
    button->setObjectName(name);
    button->setToolTip(description);
    button->setMenu(new QMenu(button));
    m_layout->addWidget(button);
    return button->menu();
}

void ViewControls::addToggle(QMenu& menu, const QString& text, bool& value) {
    QAction* action = menu.addAction(text, this, [this, &value](bool checked) {
        value = checked;
        emit changed();
    });
    action->setCheckable(true);
    action->setChecked(value);
}

void ViewControls::addRoofsMenu() {
    QMenu* roofs = addMenu("roofs", "Roofs", "Choose precisions, memory levels and origins");
    connect(roofs, &QMenu::aboutToShow, this, [this, roofs] { fillRoofsMenu(*roofs); });
}

void ViewControls::addShowMenu() {
    QMenu* show =
        addMenu("show", "Show", "Switch parts of the figure off, on screen and in exports");
    connect(show, &QMenu::aboutToShow, this, [this, show] {
        show->clear();
        addToggle(*show, "Legend", m_spec.showsLegend);
        addToggle(*show, "Notes", m_spec.showsNotes);
        if (!viewOf(m_spec.view).offers(View::Roofs))
            return;
        addToggle(*show, "Labels that are not pinned", m_spec.roofline.labels);
        addToggle(*show, "Arrows from baseline to quantized", m_spec.roofline.arrows);
        addToggle(*show, "Trails through sweeps", m_spec.roofline.trails);
    });
}

void ViewControls::fillRoofsMenu(QMenu& menu) {
    menu.clear();
    std::optional<RoofKind> section;
    for (const RoofChoice& roof : m_choices.roofs) {
        if (std::exchange(section, roof.kind) != roof.kind)
            menu.addSection(roof.kind == RoofKind::Compute ? "Precision" : "Memory level");
        const QString text = menuText(toQt(roof.name));
        QAction* action = menu.addAction(text, this, [this, name = roof.name](bool checked) {
            RooflineSpec& roofline = m_spec.roofline;
            (checked ? roofline.hiddenRoofs : roofline.shownRoofs).erase(name);
            (checked ? roofline.shownRoofs : roofline.hiddenRoofs).insert(name);
            emit changed();
        });
        action->setCheckable(true);
        action->setChecked(roof.shown);
    }
    menu.addSection("Origin");
    addToggle(menu, "Datasheet", m_spec.roofline.datasheetRoofs);
    addToggle(menu, "Measured", m_spec.roofline.measuredRoofs);
}

void ViewControls::addSubjectControls() {
    const View& view = viewOf(m_spec.view);
    if (view.offers(View::Metric))
        m_metric = addCombo("metric", {}, "What to plot",
                            [this](int index) { m_spec.metric = m_choices.metrics.at(index); });
    m_subject = addCombo(
        "subject", m_metric ? "of" : QString(), "The workload. Selecting a row chooses it too.",
        [this](int index) { emit subjectChosen(m_choices.subjects.at(index).workload); });
    m_subject->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_subject->setMinimumContentsLength(view.offers(View::XAxis) ? 13 : 28);
    m_subject->setMaxVisibleItems(24);
    if (view.offers(View::Quantized))
        m_recipe = addCombo("recipe", "in", "The quantized recipe", [this](int index) {
            m_spec.recipe =
                index == 0 ? std::nullopt : std::optional(m_choices.recipes.at(index - 1));
        });
    if (view.offers(View::XAxis))
        m_xDimension = addCombo(
            "xDimension", "over", "The dimension along the horizontal axis",
            [this](int index) { chooseDimension(m_spec.xDimension, m_spec.yDimension, index); });
    if (view.offers(View::YAxis))
        m_yDimension = addCombo(
            "yDimension", "and", "The dimension along the vertical axis",
            [this](int index) { chooseDimension(m_spec.yDimension, m_spec.xDimension, index); });
}

// Choosing the other axis's dimension swaps the two.
void ViewControls::chooseDimension(std::string& dimension, std::string& other, int index) {
    m_spec.xDimension = m_choices.xDimension;
    m_spec.yDimension = m_choices.yDimension;
    const std::string& chosen = m_choices.dimensions.at(index);
    if (other == chosen)
        other = dimension;
    dimension = chosen;
}

void ViewControls::offer(ViewChoices choices) {
    m_choices = std::move(choices);
    showSpec();
}

void ViewControls::showSpec() {
    QStringList colours;
    qsizetype colour = 0;
    for (const auto& [choice, text] : colourChoices(m_spec.view)) {
        colour = choice == m_spec.colourBy ? colours.size() : colour;
        colours << text;
    }
    setComboItems(m_colourBy, colours, colour);

    const QStringList metricNames{"Speed-up", "Time", "Rate"};
    QStringList metrics;
    for (const SweepMetric metric : m_choices.metrics)
        metrics.append(metricNames[static_cast<int>(metric)]);
    const qsizetype metric = metrics.indexOf(metricNames[static_cast<int>(m_spec.metric)]);
    setComboItems(m_metric, metrics, metric < 0 ? metrics.indexOf("Rate") : metric);

    QStringList subjects;
    for (const SubjectChoice& subject : m_choices.subjects)
        subjects.append(toQt(subject.label));
    setComboItems(m_subject, subjects, static_cast<qsizetype>(m_choices.subject));

    QStringList recipes{m_metric ? "its recipes" : "its recipe"};
    for (const Recipe& recipe : m_choices.recipes)
        recipes.append(toQt(recipe.name));
    setComboItems(m_recipe, recipes,
                  m_spec.recipe ? recipes.indexOf(toQt(m_spec.recipe->name)) : 0);

    const QStringList dimensions = toQtList(m_choices.dimensions);
    setComboItems(m_xDimension, dimensions, dimensions.indexOf(toQt(m_choices.xDimension)));
    setComboItems(m_yDimension, dimensions, dimensions.indexOf(toQt(m_choices.yDimension)));
}

void ViewControls::restore(const FigureSpec& spec) {
    const ViewKind view = m_spec.view;
    m_spec = SavedView{spec}.appliedTo({});
    m_spec.view = view;
    showSpec();
    emit changed();
}

void ViewControls::pinLabel(const std::string& rowKey, std::optional<PinnedLabel> label) {
    if (label)
        m_spec.pinnedLabels[rowKey] = std::move(*label);
    else
        m_spec.pinnedLabels.erase(rowKey);
    emit changed();
}

} // namespace rafter::gui
