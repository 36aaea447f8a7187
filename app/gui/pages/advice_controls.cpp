#include "app/gui/pages/advice_controls.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "core/base/units.h"
#include "core/session/model_record.h"

#include <QAction>
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

namespace rafter::gui {
namespace {

constexpr double usualMinSqnrDb = 30;

// Lists the value too if it is an unusual one.
void showCount(QComboBox* box, std::int64_t value) {
    if (box->findData(qlonglong{value}) < 0)
        box->addItem(toQt(formatCount(static_cast<double>(value))), qlonglong{value});
    box->setCurrentIndex(box->findData(qlonglong{value}));
}

void addLabelled(QBoxLayout& row, const QString& text, QWidget* control) {
    auto* label = new QLabel(text);
    label->setBuddy(control);
    row.addWidget(label);
    row.addWidget(control);
    row.addSpacing(6);
}

} // namespace

AdviceControls::AdviceControls(const Workbench& bench)
    : m_bench(bench), m_model(new QComboBox), m_decoderControls(new QWidget),
      m_devices(new QComboBox), m_context(new QComboBox), m_library(new QComboBox),
      m_stack(new QComboBox), m_everyRecipe(new QCheckBox("Try every recipe")),
      m_includeHead(new QCheckBox("Include the head")), m_useFloor(new QCheckBox("Minimum SQNR")),
      m_floor(new QDoubleSpinBox) {
    createModelControls();
    createRecipeControls();
    arrange();
}

void AdviceControls::createModelControls() {
    identify(m_model, "adviceModel", "Model to advise on");
    identify(m_devices, "adviceTp", "Devices that share the model");
    identify(m_context, "adviceContext", "Tokens of context");
    identify(m_library, "adviceLibrary", "Serving library to estimate");
    m_model->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_devices->setToolTip("Tensor parallelism: the devices that share each layer");
    m_context->setToolTip(
        "The context length in tokens. Setting it adds attention and the KV cache");
    m_library->setToolTip("The library whose kernels are estimated");
    for (std::int64_t devices = 1; devices <= 32; devices *= 2)
        showCount(m_devices, devices);
    m_context->addItem("none", qlonglong{0});
    for (const std::int64_t tokens : {8192, 32768, 131072})
        showCount(m_context, tokens);
    m_library->addItem("each device's own", QString());
    for (const std::string& name : enumNames<Library>)
        m_library->addItem(toQt(titleOf(*fromName<Library>(name))), toQt(name));
    connect(m_model, &QComboBox::activated, this, &AdviceControls::changed);
    connect(m_devices, &QComboBox::activated, this, &AdviceControls::applySplit);
    connect(m_context, &QComboBox::activated, this, &AdviceControls::applySplit);
    connect(m_library, &QComboBox::activated, this, [this] {
        m_bench.document.edit(
            "Change the Library",
            changingSetting(setting::library, m_library->currentData().toString().toStdString()));
    });
    // A split that does not divide the model leaves the session as it was.
    connect(&m_bench.document, &Document::failed, this, &AdviceControls::showSession);
}

void AdviceControls::createRecipeControls() {
    identify(m_stack, "adviceStack", "Tool that applies the advice");
    m_stack->setToolTip("Advises only what this tool can apply, using times of its own kernels if "
                        "the session has them");
    m_stack->addItem("For any quantizer");
    for (const QString& name : toQtList(enumNames<Stack>))
        m_stack->addItem("For " + name, name);
    identify(m_floor, "minSqnr", "Minimum SQNR");
    m_everyRecipe->setObjectName("everyRecipe");
    m_everyRecipe->setToolTip(
        "Tries every recipe that the device has, not only those in the session");
    m_includeHead->setObjectName("includeHead");
    m_includeHead->setToolTip("Also quantize the head, embeddings and routers");
    m_useFloor->setObjectName("useMinSqnr");
    m_useFloor->setToolTip("Rules out a recipe for a layer if its SQNR is below this. Uses the "
                           "real weights if the model's folder has them");
    m_floor->setRange(0, 120);
    m_floor->setDecimals(1);
    m_floor->setSuffix(" dB");
    m_floor->setValue(usualMinSqnrDb);
    m_floor->setEnabled(false);
    connect(m_stack, &QComboBox::currentIndexChanged, this, &AdviceControls::changed);
    for (QCheckBox* box : {m_everyRecipe, m_includeHead, m_useFloor})
        connect(box, &QCheckBox::toggled, this, &AdviceControls::changed);
    connect(m_useFloor, &QCheckBox::toggled, m_floor, &QWidget::setEnabled);
    connect(m_floor, &QDoubleSpinBox::valueChanged, this, &AdviceControls::changed);
}

void AdviceControls::arrange() {
    auto* decoder = new QHBoxLayout(m_decoderControls);
    decoder->setContentsMargins({});
    addLabelled(*decoder, "Devices (tp)", m_devices);
    addLabelled(*decoder, "Context", m_context);
    auto* configs = new QPushButton("Export the Config");
    configs->setObjectName("exportConfig");
    configs->setMenu(new QMenu(configs));
    connect(configs->menu(), &QMenu::aboutToShow, this, [this, menu = configs->menu()] {
        for (const QString& name : toQtList(enumNames<Stack>))
            menu->addAction(m_bench.action("export." + name));
    });
    auto* first = new QHBoxLayout;
    first->addWidget(m_model);
    first->addWidget(m_decoderControls);
    addLabelled(*first, "Library", m_library);
    first->addStretch();
    auto* second = new QHBoxLayout;
    for (QWidget* control :
         QList<QWidget*>{m_stack, m_everyRecipe, m_includeHead, m_useFloor, m_floor})
        second->addWidget(control);
    second->addStretch();
    second->addWidget(configs);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(4);
    column->addLayout(first);
    column->addLayout(second);
}

AdviceRequest AdviceControls::request() {
    showSession();
    AdviceRequest asked{m_model->currentData().toString().toStdString(),
                        m_everyRecipe->isChecked(),
                        m_useFloor->isChecked() ? std::optional(m_floor->value()) : std::nullopt,
                        {},
                        m_includeHead->isChecked(),
                        fromName<Stack>(m_stack->currentData().toString().toStdString())};
    const RowSet& set = *m_bench.rows.current();
    if (const FacetChoice& devices = set.listing.filter[Facet::Device]; !devices.showsAll()) {
        asked.devices = set.snapshot->shownDevices();
        std::erase_if(asked.devices,
                      [&](const Device& device) { return !devices.shows(device.id); });
    }
    return asked;
}

void AdviceControls::chooseStack(Stack stack) {
    m_stack->setCurrentIndex(m_stack->findData(toQt(nameOf(stack))));
}

std::optional<std::int64_t> AdviceControls::split() const {
    return m_split ? std::optional(m_split->second.devices) : std::nullopt;
}

void AdviceControls::splitFurther(std::int64_t factor) {
    showCount(m_devices, factor * split().value());
    applySplit();
}

void AdviceControls::applySplit() {
    m_bench.banner.dismiss("error");
    m_bench.document.edit("Change the Model's Split",
                          splittingModel(m_split.value().first,
                                         m_devices->currentData().toLongLong(),
                                         m_context->currentData().toLongLong()));
}

void AdviceControls::showSession() {
    listModels();
    const SessionData& session = m_bench.rows.current()->snapshot->data;
    m_split = splitOfModel(session, m_model->currentData().toString().toStdString());
    m_decoderControls->setVisible(m_split.has_value());
    if (m_split) {
        showCount(m_devices, m_split->second.devices);
        showCount(m_context, m_split->second.context);
    }
    m_library->setCurrentIndex(
        std::max(0, m_library->findData(toQt(session.setting(setting::library)))));
}

// A model that is new to the session is the one that the user wants to hear about.
void AdviceControls::listModels() {
    const QStringList models = toQtList(recordedModels(m_bench.rows.current()->snapshot->data));
    if (m_model->count() > 0 && models == m_knownModels)
        return;
    m_model->clear();
    m_model->addItem("All workloads");
    for (const QString& name : models) {
        m_model->addItem(name.left(40), name);
        if (!m_knownModels.contains(name))
            m_model->setCurrentIndex(m_model->count() - 1);
    }
    m_model->setVisible(!models.isEmpty());
    m_knownModels = models;
}

QJsonObject AdviceControls::saved() const {
    return {{"stack", m_stack->currentData().toString()},
            {"every_recipe", m_everyRecipe->isChecked()},
            {"head", m_includeHead->isChecked()},
            {"floor", m_useFloor->isChecked()},
            {"min_sqnr", m_floor->value()}};
}

void AdviceControls::restore(const QJsonObject& saved) {
    m_stack->setCurrentIndex(std::max(0, m_stack->findData(saved["stack"].toString())));
    m_everyRecipe->setChecked(saved["every_recipe"].toBool());
    m_includeHead->setChecked(saved["head"].toBool());
    m_useFloor->setChecked(saved["floor"].toBool());
    m_floor->setValue(saved["min_sqnr"].toDouble(usualMinSqnrDb));
}

} // namespace rafter::gui
