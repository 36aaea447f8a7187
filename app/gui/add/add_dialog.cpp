#include "app/gui/add/add_dialog.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/devices/device_picker.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QPushButton>

namespace rafter::gui {

AddDialog::AddDialog(const Workbench& bench, const QString& title, const QString& verb)
    : QDialog(bench.window), m_bench(bench), m_form(new QFormLayout),
      m_summary(plainLabel("summary")), m_notes(new QPlainTextEdit), m_progress(new QProgressBar) {
    setObjectName("addDialog");
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(fontMetrics().horizontalAdvance('x') * 92);
    QFont bold = font();
    bold.setBold(true);
    m_summary->setFont(bold);
    identify(m_notes, "notes", "Notes on what was read");
    m_notes->setReadOnly(true);
    m_notes->setFrameShape(QFrame::NoFrame);
    m_notes->viewport()->setBackgroundRole(QPalette::Window);
    m_notes->document()->setDocumentMargin(0);
    m_notes->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    m_notes->setMinimumHeight(fontMetrics().lineSpacing() * 4);
    m_progress->setAccessibleName("Reading");
    m_progress->hide();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    m_add = buttons->button(QDialogButtonBox::Ok);
    m_add->setText(verb);
    m_add->setObjectName("add");

    auto* foot = new QHBoxLayout;
    foot->addWidget(m_progress, 1);
    foot->addWidget(buttons);
    auto* column = new QVBoxLayout;
    m_form->setLabelAlignment(Qt::AlignRight | Qt::AlignVCenter);
    column->addLayout(m_form);
    column->addSpacing(8);
    column->addWidget(m_summary);
    column->addWidget(m_notes, 1);
    column->addLayout(foot);
    m_columns = new QHBoxLayout(this);
    m_columns->addLayout(column, 3);

    m_delay.setSingleShot(true);
    connect(&m_delay, &QTimer::timeout, this, &AddDialog::read);
    connect(&m_reading, &LatestTask::progressed, this, [this](double fraction) {
        m_progress->setValue(static_cast<int>(fraction * 100));
        m_progress->show();
    });
    connect(&m_reading, &LatestTask::failed, this,
            [this](const QString& message) { showPreview({.notes = {message}}, Tone::Bad); });
    connect(buttons, &QDialogButtonBox::accepted, this, &AddDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::finished, &m_reading, &LatestTask::cancel);
    m_summary->setText("Reading…");
    m_delay.start(0);
}

void AddDialog::accept() {
    m_acceptWhenRead = isBusy();
    if (isBusy() || !m_commit)
        return;
    if (m_devices &&
        m_devices->chosen() != toQtList(m_bench.document.snapshot()->data.shownDeviceIds))
        m_bench.document.showDevices(m_devices->chosenDevices());
    m_commit();
    QDialog::accept();
}

void AddDialog::addPicture(QWidget* picture) {
    m_columns->addWidget(picture, 2);
}

void AddDialog::reread() {
    m_reading.cancel();
    m_add->setEnabled(true);
    m_delay.start(120);
}

QLineEdit* AddDialog::addLine(QFormLayout* layout, const QString& name, const QString& label,
                              const QString& placeholder, const QString& help) {
    QLineEdit* edit = lineEdit(name, QString(label).remove('&'), placeholder);
    edit->setAccessibleDescription(help);
    edit->setFixedWidth(fontMetrics().horizontalAdvance('x') * 24);
    QLabel* hint = plainLabel(name + "Hint", help);
    hint->setForegroundRole(QPalette::PlaceholderText);
    auto* caption = new QLabel(label);
    caption->setBuddy(edit);
    auto* field = new QWidget;
    auto* row = new QHBoxLayout(field);
    row->setContentsMargins({});
    row->addWidget(edit);
    row->addWidget(hint, 1);
    layout->addRow(caption, field);
    connect(edit, &QLineEdit::textChanged, this, &AddDialog::reread);
    return edit;
}

QWidget* AddDialog::addRecipeBoxes(const QString& help) {
    constexpr int perColumn = 6;
    auto* boxes = new QWidget;
    auto* grid = new QGridLayout(boxes);
    grid->setContentsMargins(0, 3, 0, 3);
    grid->setVerticalSpacing(2);
    for (const Recipe& recipe : allRecipes()) {
        auto* box = new QCheckBox(toQt(recipe.name));
        box->setObjectName("recipe." + box->text());
        box->setToolTip(toQt(std::string(summaryOf(recipe))));
        const int place = static_cast<int>(m_recipes.size());
        grid->addWidget(box, place % perColumn, place / perColumn);
        connect(box, &QCheckBox::toggled, this, &AddDialog::reread);
        m_recipes << box;
    }
    QLabel* hint = plainLabel("recipeHint", help);
    hint->setForegroundRole(QPalette::PlaceholderText);
    grid->addWidget(hint, perColumn, 0, 1, -1);
    m_form->addRow("Recipes", boxes);
    return boxes;
}

std::function<Source()> AddDialog::addEncodingLine(const Source& source, const FileFormat& kind) {
    if (source.text || !kind.matches)
        return [source] { return source; };
    const QLineEdit* line =
        addLine(m_form, "encoding", "&Encoding", "Unicode", "or one such as windows-1252");
    return
        [source, line] { return Source::file(source.path, line->text().trimmed().toStdString()); };
}

void AddDialog::addDevicePicker() {
    const Snapshot& snapshot = *m_bench.document.snapshot();
    m_devices = new DevicePicker("addDevices");
    m_devices->setCatalogue(knownDevices(m_bench.environment, snapshot));
    m_devices->setChosen(toQtList(snapshot.data.shownDeviceIds));
    m_form->addRow("Predict &on", m_devices);
}

void AddDialog::appendRecipes(std::vector<Word>& words) const {
    QStringList names;
    for (const QCheckBox* box : m_recipes) {
        if (box->isChecked())
            names << box->objectName().section('.', 1);
    }
    if (!names.isEmpty())
        words.push_back({"recipe", names.join(',').toStdString()});
}

void AddDialog::read() {
    try {
        m_reading.start([this, source = reader()](const Progress& progress) -> Finish {
            return [this, preview = source(progress)] { showPreview(preview, Tone::Good); };
        });
    } catch (const InputError& error) {
        showPreview({.notes = {error.what()}}, Tone::Bad);
    }
}

void AddDialog::showPreview(const Preview& preview, Tone tone) {
    m_commit = preview.commit;
    m_progress->hide();
    m_add->setEnabled(static_cast<bool>(m_commit));
    m_summary->setText(tone == Tone::Bad ? "Nothing to add yet" : preview.summary);
    QPalette colours = palette();
    if (tone == Tone::Bad)
        colours.setColor(QPalette::Text, toneColour(tone));
    m_notes->setPalette(colours);
    m_notes->setPlainText(preview.notes.mid(0, 500).join('\n'));
    if (preview.illustrate)
        preview.illustrate();
    if (m_acceptWhenRead)
        accept();
}

} // namespace rafter::gui
