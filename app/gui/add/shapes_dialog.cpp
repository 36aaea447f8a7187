#include "app/gui/add/add_dialog.h"
#include "app/gui/add/dialogs.h"
#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "core/base/text.h"
#include "core/plot/views/subject.h"
#include "core/workload/suites.h"

#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>

namespace rafter::gui {
namespace {

using SharedShapes = std::shared_ptr<const ShapeList>;

void announceShapes(const Workbench& bench, const ShapeList& shapes, const QString& name,
                    std::size_t added) {
    const bool quantized = std::ranges::any_of(shapes.workloads, [](const Workload& workload) {
        return workload.recipe && workload.recipe->isQuantized();
    });
    Notice notice{.text = added == 0
                              ? "The session already holds the workloads of " + name + "."
                              : "Added " + counted(added, "workload") + " from " + name + ".",
                  .details = toQtList(shapes.notes)};
    const bool hasSteps =
        !shapes.layers.empty() && shapes.layers.front()->tokens != shapes.layers.back()->tokens;
    if (hasSteps)
        notice.text += " They are shown for one token count, which the slider changes.";
    if (!shapes.layers.empty()) {
        bench.rows.showModelAt(hasSteps ? std::optional(shapes.layers.front()->tokens)
                                        : std::nullopt);
        notice.offers.push_back(bench.offer("Where Does Time Go?", "view.Time"));
    }
    if (quantized)
        notice.offers.push_back(bench.offer("Where Does Quantizing Pay?", "view.Sweep"));
    notice.offers.push_back(bench.offer("Advice", "view.Advice"));
    notice.offers.push_back(bench.offer("Measure", "measure.all"));
    bench.banner.post(notice);
}

Preview previewOf(const Workbench& bench, ShapeList list, const QString& name) {
    if (list.workloads.empty())
        throw InputError(name.toStdString() + " holds no workloads.");
    list.name = name.toStdString();
    const SharedShapes shapes = shareLarge(std::move(list));
    const auto commit = [bench, shapes, name] {
        const auto announce = [bench, shapes, name](std::size_t added) {
            announceShapes(bench, *shapes, name, added);
        };
        if (shapes->layers.empty())
            bench.document.addWorkloads({shapes, &shapes->workloads}, Repeats::Skip, announce);
        else
            bench.document.edit("Add " + counted(shapes->workloads.size(), "Workload"),
                                addingModel(shapes), announce);
    };
    return {counted(shapes->workloads.size(), "workload"),
            toQtList(shapes->notes) + layerLines(shapes->workloads), commit};
}

// The fields that complete or override a list of shapes.
class OverridesDialog : public AddDialog {
protected:
    using AddDialog::AddDialog;

    void addWord(const QString& key, const QString& label, const QString& placeholder,
                 const QString& help, const QString& value = {}) {
        m_words << addLine(form(), key, label, placeholder, help);
        m_words.back()->setText(value);
    }

    void addCommonFields(const QString& examples = "bias=1 or pass=training") {
        addRecipeBoxes(
            "If none is ticked, the source's recipes are used, or else each device's baseline.");
        m_more = addLine(form(), "words", "&More words", {}, "such as " + examples);
        addDevicePicker();
    }

    std::vector<Word> words() const {
        std::vector<Word> given;
        for (const QLineEdit* edit : m_words) {
            if (const QString text = edit->text().remove(' '); !text.isEmpty())
                given.push_back({edit->objectName().toStdString(), text.toStdString()});
        }
        for (const Word& word : splitWords(m_more->text().toStdString()).words)
            given.push_back(word);
        appendRecipes(given);
        return given;
    }

    QList<QLineEdit*> m_words;

private:
    QLineEdit* m_more = nullptr;
};

class SuiteDialog : public OverridesDialog {
public:
    explicit SuiteDialog(const Workbench& bench) : OverridesDialog(bench, "Add a Suite", "Add") {
        identify(m_suites, "suites", "Suites");
        m_suites->setColumnCount(2);
        m_suites->setHeaderHidden(true);
        m_suites->setRootIsDecorated(false);
        m_suites->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
        for (const Suite& suite : allSuites()) {
            auto* item = new QTreeWidgetItem(m_suites, {toQt(suite.name), toQt(suite.summary)});
            item->setToolTip(1, plainTip(item->text(1)));
        }
        m_suites->sortItems(0, Qt::AscendingOrder);
        m_suites->setCurrentItem(m_suites->topLevelItem(0));
        m_suites->setFixedHeight(
            m_suites->sizeHintForRow(0) * std::min(m_suites->topLevelItemCount(), 15) + 6);
        form()->addRow(m_suites);
        addWord("batch", "&Batch", "as in the suite", "images, or independent products");
        addCommonFields();
        m_suites->setFocus();
        connect(m_suites, &QTreeWidget::currentItemChanged, this, &SuiteDialog::reread);
    }

private:
    Reader reader() const override {
        return [bench = bench(), name = m_suites->currentItem()->text(0),
                given = words()](const Progress&) {
            return previewOf(bench, {expandRows(suiteRows(name.toStdString()), given)}, name);
        };
    }

    QTreeWidget* m_suites = new QTreeWidget;
};

// Every model's file is called config.json, so its folder tells them apart.
QString sourceTitle(const Source& source) {
    if (source.path.empty())
        return toQt(source.name);
    const std::filesystem::path path = std::filesystem::absolute(source.path);
    const bool anonymous = path.filename() == "config.json" || !path.has_filename();
    return pathText(anonymous ? path.parent_path().filename() : path.filename());
}

class ShapesDialog : public OverridesDialog {
public:
    ShapesDialog(const Workbench& bench, const Source& source, const FileFormat& kind)
        : OverridesDialog(bench, "Add Workloads", "Add") {
        form()->addRow("From",
                       plainLabel("source", sourceTitle(source) + ": " + toQt(kind.description)));
        if (kind.id == "config") {
            addWord("tokens", "&Tokens", {},
                    "in one step: the batch size when decoding. "
                    "A list, or doublings as here",
                    "1..8192");
            addWord("tp", "Tensor &parallelism", "1", "the devices that share each layer");
            addWord("context", "&Context", "none", "tokens attended to; adds attention's products");
        } else if (kind.id == "onnx") {
            addWord("batch", "&Batch", "as in the file",
                    "for dimensions that the file leaves open");
        } else if (kind.id == "capture") {
            addWord("batch", "&Batch", "as captured", "scales every layer");
        } else if (kind.id == "shapes") {
            offerImport(source, kind);
        }
        m_source = addEncodingLine(source, kind);
        addCommonFields(kind.id == "config" ? "batch=8, encoder_tokens=512 or image_size=384"
                        : kind.id == "onnx" ? "tokens=128, or any symbolic dimension by its name"
                                            : "bias=1 or pass=training");
        resize(minimumWidth(), fontMetrics().height() * 38);
        if (!m_words.isEmpty())
            m_words.front()->setFocus();
    }

private:
    // Triton's perf_report writes no unit, so only the user knows that its columns are times.
    void offerImport(const Source& source, const FileFormat& kind) {
        const auto switchToImport = [this, source, kind] {
            hide();
            QDialog* import = importDialog(bench(), source, kind);
            connect(import, &QDialog::finished, this, &QDialog::reject);
            import->open();
        };
        QPushButton* button =
            pushButton("readTimes", "Its &Other Columns Are Times…", switchToImport);
        button->setAutoDefault(false);
        button->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
        form()->addRow(QString(), button);
    }

    Reader reader() const override {
        return [bench = bench(), source = m_source(), given = words()](const Progress& progress) {
            return previewOf(bench, readShapes(source, given, progress), sourceTitle(source));
        };
    }

    std::function<Source()> m_source;
};

} // namespace

QDialog* suiteDialog(const Workbench& bench) {
    return new SuiteDialog(bench);
}

QDialog* shapesDialog(const Workbench& bench, const Source& source, const FileFormat& kind) {
    return new ShapesDialog(bench, source, kind);
}

QStringList layerLines(const std::vector<Workload>& workloads) {
    constexpr std::size_t mostLines = 200;
    QStringList lines;
    std::set<std::string> seen;
    for (const Workload& workload : workloads) {
        if (seen.size() == mostLines)
            return lines << "…";
        if (seen.insert(labelOf(workload)).second)
            lines << "• " + toQt(workload.name.empty() ? "" : elided(workload.name, 50) + ": ") +
                         toQt(shapeWords(workload)) +
                         (workload.count > 1 ? ", " + counted(workload.count, "time") : "");
    }
    return lines;
}

void addAndRemark(const Workbench& bench, const SharedWorkloads& workloads, Repeats repeats) {
    bench.document.addWorkloads(
        workloads, repeats, [bench, total = workloads->size()](std::size_t added) {
            const QString held = "; the session already held " + QString::number(total - added);
            bench.remark("Added " + counted(added, "workload") + (added < total ? held : ""));
        });
}

} // namespace rafter::gui
