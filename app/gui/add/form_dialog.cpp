#include "app/gui/add/add_dialog.h"
#include "app/gui/add/dialogs.h"
#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "core/base/units.h"
#include "core/plot/figure.h"
#include "core/workload/geometry.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QScrollArea>

namespace rafter::gui {
namespace {

// So that the form opens on something valid, to be typed over.
QString startingValue(const std::string& key, int convAxes) {
    if (key == "size")
        return QStringList{"1024", "56x56", "8x28x28"}.at(convAxes - 1);
    static const std::map<std::string, const char*> values{
        {"m", "4096"},   {"n", "4096"},          {"k", "4096"},    {"cin", "64"},   {"cout", "64"},
        {"kernel", "3"}, {"shape", "3x512x512"}, {"flops", "1e9"}, {"bytes", "1e7"}};
    return values.contains(key) ? values.at(key) : "";
}

bool isEveryday(const WordInfo& word) {
    static const QStringList keys{"batch", "stride", "pad", "groups", "kind", "dtype", "name"};
    return word.required || keys.contains(toQt(word.key));
}

QString outputAndWork(const Workload& given) {
    const Workload workload = resolved(given, recipeNamed("bf16"));
    QString work = toQt(formatQuantity(totalFlops(expandStages(workload)), "FLOP"));
    if (!workload.isProduct())
        return work;
    std::vector<std::int64_t> extents;
    if (workload.op() == Operation::Conv) {
        const ConvShape& conv = workload.conv();
        extents = {conv.batch, conv.outChannels};
        for (const ConvAxis& axis : conv.axes)
            extents.push_back(outputExtent(axis, conv.transposed));
    } else {
        extents = {workload.gemm().m, workload.gemm().n};
        if (workload.gemm().batch > 1)
            extents.insert(extents.begin(), workload.gemm().batch);
    }
    QStringList shape;
    for (const std::int64_t extent : extents)
        shape << QString::number(extent);
    return "Output " + shape.join("×") + ", " + work;
}

SharedScene previewScene(const std::vector<Workload>& workloads, const RowSet& set) {
    constexpr std::size_t mostPoints = 200;
    std::vector<Device> devices = set.snapshot->shownDevices();
    if (devices.empty())
        return hintScene("Choose a device in the toolbar to see where this would lie.");
    devices.resize(1);
    const std::vector first(
        workloads.begin(),
        workloads.begin() + static_cast<std::ptrdiff_t>(std::min(workloads.size(), mostPoints)));
    return buildScene(
        std::make_shared<const std::vector<Row>>(predictRows(first, devices, set.analysis)),
        {.analysis = set.analysis, .showsNotes = false});
}

class FormDialog : public AddDialog {
public:
    explicit FormDialog(const Workbench& bench) : AddDialog(bench, "Add Workloads", "Add") {
        identify(m_operation, "operation", "Operation");
        m_operation->addItems({"gemm: a matrix product", "conv1d: a 1-D convolution",
                               "conv2d: a 2-D convolution", "conv3d: a 3-D convolution",
                               "observer: a quantization observer", "quantize: a cast, alone",
                               "kernel: any other, by FLOPs and bytes"});
        m_all->setObjectName("allWords");
        m_scroll->setWidgetResizable(true);
        m_scroll->setFocusPolicy(Qt::NoFocus);
        m_scroll->setMinimumHeight(fontMetrics().height() * 20);
        auto* top = new QHBoxLayout;
        top->addWidget(m_operation, 1);
        top->addWidget(m_all);
        form()->addRow("Operation", top);
        form()->addRow(m_scroll);
        m_chain->setObjectName("biasAndRelu");
        m_unfused->setObjectName("alsoUnfused");
        m_unfused->setToolTip(
            "Also run each step after the product as a separate pass, to compare");
        auto* finish = new QHBoxLayout(m_finish);
        finish->setContentsMargins({});
        for (QCheckBox* box : {m_chain, m_unfused}) {
            finish->addWidget(box);
            connect(box, &QCheckBox::toggled, this, &FormDialog::reread);
        }
        finish->addStretch();
        form()->addRow("Then", m_finish);
        identify(m_figure, "formFigure", "Where the workloads would lie on the roofline");
        m_figure->setTheme(currentTheme());
        m_figure->setMinimumWidth(fontMetrics().horizontalAdvance('x') * 52);
        m_figure->setFocusPolicy(Qt::NoFocus);
        addPicture(m_figure);
        setMinimumWidth(fontMetrics().horizontalAdvance('x') * 156);
        m_recipeBoxes = addRecipeBoxes("If none is ticked, each device's baseline is used.");
        showFields();
        connect(m_operation, &QComboBox::currentIndexChanged, this, &FormDialog::showFields);
        connect(m_all, &QCheckBox::toggled, this, &FormDialog::showRareFields);
        m_fields.front().second->setFocus();
        m_fields.front().second->selectAll();
    }

private:
    WordLine emptyLine() const {
        WordLine line;
        readOperation(m_operation->currentText().section(':', 0, 0).toStdString(), line);
        return line;
    }

    Operation operation() const { return emptyLine().op.value(); }

    void showFields() {
        auto* page = new QWidget;
        m_fieldLayout = new QFormLayout(page);
        m_fieldLayout->setLabelAlignment(Qt::AlignRight | Qt::AlignVCenter);
        m_fields.clear();
        for (const WordInfo& word : wordsOf(operation())) {
            if (word.key == "recipe")
                continue;
            const QString choices = toQtList(word.choices).join(", ");
            QLineEdit* edit =
                addLine(m_fieldLayout, toQt(word.key), toQt(word.key), toQt(word.defaultValue),
                        toQt(word.help) + (choices.isEmpty() ? "" : ": " + choices));
            edit->setText(startingValue(word.key, emptyLine().convAxes));
            m_fields.emplace_back(&word, edit);
        }
        m_scroll->setWidget(page);
        QWidget* before = m_all;
        setTabOrder(m_operation, m_all);
        for (const auto& [word, edit] : m_fields)
            setTabOrder(std::exchange(before, edit), edit);
        m_finish->setEnabled(hasWord(operation(), "fusion"));
        setTabOrder(before, m_chain);
        m_recipeBoxes->setEnabled(hasWord(operation(), "recipe"));
        showRareFields();
        reread();
    }

    void showRareFields() {
        for (const auto& [word, edit] : m_fields) {
            const bool wanted = m_all->isChecked() || isEveryday(*word) || !edit->text().isEmpty();
            edit->parentWidget()->setVisible(wanted);
            m_fieldLayout->labelForField(edit->parentWidget())->setVisible(wanted);
        }
    }

    WordLine filledLine() const {
        WordLine line = emptyLine();
        for (const auto& [word, edit] : m_fields) {
            QString text = word->key == "name" ? edit->text() : edit->text().remove(' ');
            // With the axes chosen, 8,28,28 is one input. The summary shows how it was read.
            if (word->key == "size" && !text.contains('x') && text.count(',') == line.convAxes - 1)
                text.replace(',', 'x');
            if (!text.isEmpty())
                line.words.push_back({word->key, text.toStdString()});
        }
        if (m_recipeBoxes->isEnabled())
            appendRecipes(line.words);
        const auto supply = [&](const QCheckBox* box, const Word& word) {
            if (box->isEnabled() && box->isChecked() && !findWord(line.words, word.key))
                line.words.push_back(word);
        };
        supply(m_chain, {"bias", "1"});
        supply(m_chain, {"act", "relu"});
        supply(m_unfused, {"fusion", "fused,unfused"});
        return line;
    }

    Reader reader() const override {
        return [this, bench = bench(), line = filledLine(),
                set = bench().rows.current()](const Progress&) -> Preview {
            const SharedWorkloads workloads = shareLarge(expandWords(line));
            return {counted(workloads->size(), "workload") + ". " +
                        outputAndWork(workloads->front()),
                    {toQt(toWords(workloads->front())) + (workloads->size() > 1 ? " …" : ""),
                     "A field takes a list (1,16,256), doublings (1..8192) or steps (64..512+64)."},
                    [bench, workloads] { addAndRemark(bench, workloads, Repeats::Skip); },
                    [this, scene = previewScene(*workloads, *set)] { m_figure->setScene(scene); }};
        };
    }

    QWidget* m_finish = new QWidget;
    QCheckBox* m_chain = new QCheckBox("&Bias and ReLU");
    QCheckBox* m_unfused = new QCheckBox("Also &unfused");
    Figure* m_figure = new Figure;
    QComboBox* m_operation = new QComboBox;
    QCheckBox* m_all = new QCheckBox("Show &all words");
    QScrollArea* m_scroll = new QScrollArea;
    QFormLayout* m_fieldLayout = nullptr;
    QWidget* m_recipeBoxes = nullptr;
    std::vector<std::pair<const WordInfo*, QLineEdit*>> m_fields;
};

} // namespace

QDialog* formDialog(const Workbench& bench) {
    return new FormDialog(bench);
}

} // namespace rafter::gui
