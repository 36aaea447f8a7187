#include "app/gui/add/add_dialog.h"
#include "app/gui/add/dialogs.h"
#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QScrollArea>

namespace rafter::gui {
namespace {

// So that the form opens on something valid, to be typed over.
QString startingValue(const std::string& key) {
    static const std::map<std::string, const char*> values{
        {"m", "4096"},    {"n", "4096"},     {"k", "4096"},   {"cin", "64"},
        {"cout", "64"},   {"size", "56x56"}, {"kernel", "3"}, {"shape", "3x512x512"},
        {"flops", "1e9"}, {"bytes", "1e7"}};
    return values.contains(key) ? values.at(key) : "";
}

bool isEveryday(const WordInfo& word) {
    static const QStringList keys{"batch", "stride", "pad", "groups", "kind", "dtype", "name"};
    return word.required || keys.contains(toQt(word.key));
}

class FormDialog : public AddDialog {
public:
    explicit FormDialog(const Workbench& bench) : AddDialog(bench, "Add Workloads", "Add") {
        identify(m_operation, "operation", "Operation");
        m_operation->addItems({"gemm: a matrix product", "conv: a convolution",
                               "observer: a quantization observer", "quantize: a cast, alone",
                               "kernel: any other, by FLOPs and bytes"});
        m_all->setObjectName("allWords");
        m_scroll->setWidgetResizable(true);
        m_scroll->setFocusPolicy(Qt::NoFocus);
        m_scroll->setMinimumHeight(fontMetrics().height() * 15);
        auto* top = new QHBoxLayout;
        top->addWidget(m_operation, 1);
        top->addWidget(m_all);
        form()->addRow("Operation", top);
        form()->addRow(m_scroll);
        m_recipeBoxes = addRecipeBoxes("With none ticked: each device's baseline.");
        showFields();
        connect(m_operation, &QComboBox::currentIndexChanged, this, &FormDialog::showFields);
        connect(m_all, &QCheckBox::toggled, this, &FormDialog::showRareFields);
        m_fields.front().second->setFocus();
        m_fields.front().second->selectAll();
    }

private:
    Operation operation() const { return static_cast<Operation>(m_operation->currentIndex()); }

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
            edit->setText(startingValue(word.key));
            m_fields.emplace_back(&word, edit);
        }
        m_scroll->setWidget(page);
        QWidget* before = m_all;
        setTabOrder(m_operation, m_all);
        for (const auto& [word, edit] : m_fields)
            setTabOrder(std::exchange(before, edit), edit);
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

    Reader reader() const override {
        WordLine line{operation()};
        for (const auto& [word, edit] : m_fields) {
            const QString text = word->key == "name" ? edit->text() : edit->text().remove(' ');
            if (!text.isEmpty())
                line.words.push_back({word->key, text.toStdString()});
        }
        if (m_recipeBoxes->isEnabled())
            appendRecipes(line.words);
        return [bench = bench(), line](const Progress&) -> Preview {
            const SharedWorkloads workloads = shareLarge(expandWords(line));
            return {counted(workloads->size(), "workload"),
                    {toQt(toWords(workloads->front())) + (workloads->size() > 1 ? " …" : ""),
                     "A field takes a list (1,16,256), doublings (1..8192) or steps (64..512+64)."},
                    [bench, workloads] { addAndRemark(bench, workloads, Repeats::Skip); }};
        };
    }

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
