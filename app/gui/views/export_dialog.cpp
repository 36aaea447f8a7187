#include "app/gui/views/export_dialog.h"

#include "app/gui/common/latest_task.h"
#include "app/gui/common/text.h"
#include "app/gui/common/theme.h"
#include "app/gui/common/widgets.h"
#include "app/gui/views/figure_clipboard.h"
#include "core/base/files.h"
#include "core/plot/plotted_table.h"
#include "core/plot/scene.h"

#include <QClipboard>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QFileDialog>
#include <QFormLayout>
#include <QGuiApplication>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QSpinBox>
#include <QTimer>
#include <QVBoxLayout>

#include <array>
#include <sstream>

namespace rafter::gui {
namespace {

constexpr QSize previewSize{600, 400};

struct SizePreset {
    const char* name;
    QSize size;
};

// Scaled to a journal's 3.5 or 7 inches, the text of these comes out at about 6 and 7 points.
constexpr std::array<SizePreset, 4> sizePresets{{{"Two columns, to scale to 7 in", {900, 560}},
                                                 {"One column, to scale to 3.5 in", {520, 440}},
                                                 {"Slide, 16:9", {1024, 576}},
                                                 {"Large", {1400, 880}}}};

template <typename Widget>
Widget* namedField(QWidget* parent, const char* name, const QString& description) {
    auto* widget = new Widget(parent);
    identify(widget, name, description);
    return widget;
}

QSpinBox* numberField(QWidget* parent, const char* name, const QString& description, int least,
                      int most, int value, const QString& unit) {
    auto* box = namedField<QSpinBox>(parent, name, description);
    box->setRange(least, most);
    box->setValue(value);
    box->setSingleStep(unit == " dpi" ? 24 : 20);
    box->setSuffix(unit);
    return box;
}

QLayout* sideBySide(QWidget* first, QWidget* second) {
    auto* row = new QHBoxLayout;
    row->addWidget(first, 1);
    row->addWidget(second);
    return row;
}

QString errorOf(const std::function<void()>& work) {
    try {
        work();
        return {};
    } catch (const std::exception& error) {
        return error.what();
    }
}

QString firstRecords(const SharedScene& scene, FigureFormat format) {
    Table table = plottedTable(scene);
    table.recordCount = std::min<std::size_t>(table.recordCount, 24);
    std::ostringstream text;
    writeTable(text, table, format == FigureFormat::Csv ? OutputFormat::Csv : OutputFormat::Json);
    return toQt(text.str());
}

} // namespace

struct ExportDialog::State {
    ExportDialog& dialog;
    SharedScene scene;
    Viewport viewport;
    QSize sizeOnScreen;
    std::vector<NamedFigure> all; // if every view is exported; `scene` is then only the preview
    QLabel* preview = namedField<QLabel>(&dialog, "preview", "Preview");
    QLineEdit* path = namedField<QLineEdit>(&dialog, "path", "File");
    QPushButton* browse = new QPushButton("&Browse…", &dialog);
    QComboBox* format = namedField<QComboBox>(&dialog, "format", "Format");
    QLineEdit* title = namedField<QLineEdit>(&dialog, "title", "Title");
    QComboBox* preset = namedField<QComboBox>(&dialog, "preset", "Size");
    QSpinBox* width = numberField(&dialog, "width", "Width", smallestFigure.width(),
                                  largestFigureSide, sizePresets[0].size.width(), " px");
    QSpinBox* height = numberField(&dialog, "height", "Height", smallestFigure.height(),
                                   largestFigureSide, sizePresets[0].size.height(), " px");
    QSpinBox* dpi = numberField(&dialog, "dpi", "Resolution", lowestDpi, highestDpi,
                                ExportOptions().dpi, " dpi");
    QComboBox* theme = namedField<QComboBox>(&dialog, "theme", "Theme");
    QLabel* outcome = new QLabel(&dialog);
    QLabel* error = namedField<QLabel>(&dialog, "error", "Error");
    QPushButton* copy = namedField<QPushButton>(&dialog, "copy", "Copy to the clipboard");
    QPushButton* save = namedField<QPushButton>(&dialog, "save", "Save");
    QTimer previewTimer{nullptr};
    LatestTask saving;

    FigureFormat chosenFormat() const { return static_cast<FigureFormat>(format->currentIndex()); }
    bool isData() const { return chosenFormat() >= FigureFormat::Csv; }

    // Without a known extension, the name gets that of the chosen format.
    QString fileName() const {
        QString name = path->text().trimmed();
        if (name.startsWith("~/"))
            name.replace(0, 1, QDir::homePath());
        if (name.isEmpty() || figureFormatOf(name.toStdString()))
            return name;
        return name + '.' + toQt(nameOf(chosenFormat()));
    }

    ExportOptions options() const {
        return {{width->value(), height->value()},
                dpi->value(),
                static_cast<Theme>(theme->currentIndex()),
                title->text().toStdString(),
                viewport};
    }

    void fill() {
        path->setText(
            QDir(lastFolder()).filePath((all.empty() ? toQt(scene->name) : "figure") + ".png"));
        path->setMinimumWidth(200);
        format->addItems({"PNG image", "SVG drawing", "PDF drawing", "CSV of the plotted numbers",
                          "JSON of the plotted numbers"});
        title->setText(toQt(scene->title));
        title->setCursorPosition(0);
        title->setPlaceholderText("None, as under a caption");
        title->setClearButtonEnabled(true);
        for (const SizePreset& size : sizePresets)
            preset->addItem(size.name, size.size);
        preset->addItem("As on screen", sizeOnScreen.expandedTo(smallestFigure));
        preset->addItem("Custom");
        theme->addItems({"Light", "Dark"});
        for (QLabel* label : {preview, outcome, error})
            label->setTextFormat(Qt::PlainText);
        preview->setFixedSize(previewSize + QSize(2, 2));
        preview->setFrameShape(QFrame::StyledPanel);
        outcome->setWordWrap(true);
        error->setWordWrap(true);
        error->setStyleSheet("color: " + toneColour(Tone::Bad).name());
        copy->setText("&Copy");
    }

    // A paper's figures are all of one size.
    void recallChoices() {
        const QSettings settings;
        const QSize size = settings.value("export/size", options().size).toSize();
        width->setValue(size.width());
        height->setValue(size.height());
        dpi->setValue(settings.value("export/dpi", dpi->value()).toInt());
        theme->setCurrentIndex(settings.value("export/dark").toBool() ? 1 : 0);
        format->setCurrentIndex(static_cast<int>(
            fromName<FigureFormat>(settings.value("export/format").toString().toStdString())
                .value_or(FigureFormat::Png)));
    }

    void rememberChoices() const {
        QSettings settings;
        settings.setValue("export/size", options().size);
        settings.setValue("export/dpi", dpi->value());
        settings.setValue("export/dark", options().theme == Theme::Dark);
        settings.setValue("export/format", toQt(nameOf(chosenFormat())));
    }

    void arrange() {
        auto* form = new QFormLayout;
        form->addRow("File", sideBySide(path, browse));
        form->addRow("&Format", format);
        form->addRow("&Title", title);
        form->addRow("Si&ze", preset);
        form->addRow(QString(), sideBySide(width, height));
        form->addRow("&Resolution", dpi);
        form->addRow("T&heme", theme);
        form->addRow(QString(), outcome);
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel, &dialog);
        buttons->addButton(copy, QDialogButtonBox::ActionRole);
        buttons->addButton(save, QDialogButtonBox::AcceptRole);
        connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
        save->setDefault(true);
        auto* side = new QVBoxLayout;
        side->addLayout(form);
        side->addWidget(error);
        side->addStretch(1);
        side->addWidget(buttons);
        auto* whole = new QHBoxLayout(&dialog);
        whole->setSpacing(14);
        whole->addWidget(preview);
        whole->addLayout(side, 1);
        form->setSpacing(7);
    }

    void wire() {
        previewTimer.setSingleShot(true);
        previewTimer.setInterval(60);
        const auto changed = [this] {
            describe();
            previewTimer.start();
        };
        connect(&previewTimer, &QTimer::timeout, &dialog, [this] { showPreview(); });
        connect(title, &QLineEdit::textChanged, &dialog, changed);
        connect(theme, &QComboBox::currentIndexChanged, &dialog, changed);
        connect(dpi, &QSpinBox::valueChanged, &dialog, [this] { describe(); });
        connect(format, &QComboBox::currentIndexChanged, &dialog, [this, changed] {
            std::filesystem::path name = path->text().toStdString();
            if (figureFormatOf(name).value_or(chosenFormat()) != chosenFormat())
                path->setText(pathText(name.replace_extension(nameOf(chosenFormat()))));
            changed();
        });
        connect(path, &QLineEdit::textChanged, &dialog, [this](const QString& text) {
            if (const auto named = figureFormatOf(text.trimmed().toStdString()))
                format->setCurrentIndex(static_cast<int>(*named));
            describe();
        });
        connect(preset, &QComboBox::activated, &dialog, [this] {
            if (const QSize size = preset->currentData().toSize(); size.isValid()) {
                width->setValue(size.width());
                height->setValue(size.height());
            }
        });
        for (QSpinBox* side : {width, height}) {
            connect(side, &QSpinBox::valueChanged, &dialog, [this, changed] {
                const int match = preset->findData(options().size);
                preset->setCurrentIndex(match < 0 ? preset->count() - 1 : match);
                changed();
            });
        }
        connect(&saving, &LatestTask::failed, &dialog, [this](const QString& failure) {
            describe();
            error->setText(failure);
        });
        connect(browse, &QPushButton::clicked, &dialog, [this] { chooseFile(); });
        connect(copy, &QPushButton::clicked, &dialog, [this] { copyFigure(); });
        connect(save, &QPushButton::clicked, &dialog, [this] { saveFigure(); });
    }

    void describe() {
        for (QWidget* field : std::initializer_list<QWidget*>{title, preset, width, height, theme})
            field->setEnabled(!isData());
        title->setEnabled(!isData() && all.empty());
        dpi->setEnabled(chosenFormat() == FigureFormat::Png);
        const QSizeF inches = QSizeF(options().size) / 96;
        const QSize pixels = (inches * dpi->value()).toSize();
        QString text = QString("%1 × %2 inches")
                           .arg(inches.width(), 0, 'f', 1)
                           .arg(inches.height(), 0, 'f', 1);
        if (chosenFormat() == FigureFormat::Png)
            text += QString(", %1 × %2 pixels").arg(pixels.width()).arg(pixels.height());
        outcome->setText(isData() ? "Every point and line, in base units" : text);
        std::vector files{toPath(fileName())};
        if (!all.empty() && !fileName().isEmpty()) {
            files = filesOfFigures(all, files.front());
            outcome->setText(outcome->text() + ". " + counted(files.size(), "file") + ", such as " +
                             pathText(files.front().filename()));
        }
        const bool exists = std::ranges::any_of(
            files, [](const auto& file) { return QFileInfo::exists(pathText(file)); });
        save->setText(exists ? "Re&place" : "&Save");
        save->setToolTip(exists ? "A file of this name exists" : QString());
        save->setEnabled(!scene->isEmpty() && !fileName().isEmpty());
        copy->setEnabled(!scene->isEmpty());
        error->setText(scene->isEmpty() ? "This view has nothing to export yet." : QString());
    }

    void showPreview() {
        preview->setAlignment(isData() ? Qt::AlignLeft | Qt::AlignTop : Qt::AlignCenter);
        if (isData()) {
            preview->setText(firstRecords(scene, chosenFormat()));
            return;
        }
        ExportOptions small = options();
        const double ratio = dialog.devicePixelRatioF();
        const QSize shown = small.size.scaled(previewSize * ratio, Qt::KeepAspectRatio);
        small.dpi = std::clamp(96 * shown.width() / small.size.width() + 1, lowestDpi, highestDpi);
        QImage image = renderImage(scene, small)
                           .scaled(shown, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
        image.setDevicePixelRatio(ratio);
        preview->setPixmap(QPixmap::fromImage(image));
    }

    void chooseFile() {
        // This dialog's own button says when a file would be replaced.
        const QString name = QFileDialog::getSaveFileName(
            &dialog, "Export to", fileName(), "Figures (*.png *.svg *.pdf *.csv *.json)", nullptr,
            QFileDialog::DontConfirmOverwrite);
        if (!name.isEmpty())
            path->setText(name);
    }

    void copyFigure() {
        error->setText(errorOf([this] {
            if (isData())
                QGuiApplication::clipboard()->setText(toQt(renderFigure(scene, chosenFormat())));
            else
                copyFigureToClipboard(scene, options());
            outcome->setText("Copied to the clipboard");
        }));
    }

    // Drawing must happen on this thread; encoding and writing need not.
    std::function<std::string()> drawContents() const {
        const FigureFormat chosen = chosenFormat();
        if (isData())
            return [chosen, held = scene] { return renderFigure(held, chosen); };
        if (chosen == FigureFormat::Png)
            return [image = renderImage(scene, options())] { return pngOf(image); };
        return [bytes = renderFigure(scene, chosen, options())] { return bytes; };
    }

    void saveAll() {
        ExportOptions chosen = options();
        chosen.title.reset();
        error->setText(errorOf([&] {
            const auto files = exportFigures(all, toPath(fileName()), chosen);
            rememberFolder(QFileInfo(fileName()).absolutePath());
            emit dialog.exported(counted(files.size(), "figure") + " to " + lastFolder());
            dialog.accept();
        }));
    }

    void saveFigure() {
        rememberChoices();
        if (!all.empty())
            return saveAll();
        std::function<std::string()> contents;
        error->setText(errorOf([&] { contents = drawContents(); }));
        if (!contents)
            return;
        const QString name = fileName();
        save->setEnabled(false);
        saving.start([this, contents, name](const Progress&) -> Finish {
            writeFileAtomically(toPath(name), contents());
            return [this, name] {
                describe();
                rememberFolder(QFileInfo(name).absolutePath());
                emit dialog.exported(name);
                dialog.accept();
            };
        });
    }
};

ExportDialog::ExportDialog(const Figure& figure, QWidget* parent)
    : QDialog(parent), m_state(new State{*this, figure.scene(), figure.viewport(), figure.size()}) {
    setUp("Export the Figure");
}

ExportDialog::ExportDialog(const std::vector<NamedFigure>& figures, QWidget* parent)
    : QDialog(parent),
      m_state(new State{*this, figures.front().scene, figures.front().scene->fitted(),
                        parent->size(), figures}) {
    setUp("Export All Views");
    m_state->copy->hide();
}

void ExportDialog::setUp(const QString& title) {
    setWindowTitle(title);
    m_state->fill();
    m_state->arrange();
    m_state->wire();
    m_state->recallChoices();
    m_state->describe();
    m_state->showPreview();
    m_state->path->setFocus();
}

ExportDialog::~ExportDialog() = default;

void exportFigure(const Figure& figure, QWidget* parent,
                  const std::function<void(const QString&)>& exported) {
    auto* dialog = new ExportDialog(figure, parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &ExportDialog::exported, parent, exported);
    dialog->open();
}

} // namespace rafter::gui
