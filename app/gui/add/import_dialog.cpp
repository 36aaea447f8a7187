#include "app/gui/add/add_dialog.h"
#include "app/gui/add/dialogs.h"
#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/devices/device_picker.h"
#include "app/gui/filter/row_commands.h"
#include "core/session/imports.h"

#include <QAction>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QStyle>

namespace rafter::gui {
namespace {

Preview importPreview(const Workbench& bench, const SessionData& session,
                      Measurements measurements) {
    std::size_t results = 0;
    for (const Run& run : measurements.runs)
        results += run.results.size();
    QStringList lines;
    for (const StepAccount& step : measurements.steps)
        lines << toQtList(describeStep(step));
    // Of a traced step, the time that the GPU sat idle matters more than any kernel.
    const QString idle = lines.isEmpty() ? QString() : lines.takeFirst() + ' ';
    lines << toQtList(measurements.notes) << toQtList(notesOnImport(session, measurements));
    const QString amount = results > 0 ? counted(results, "timing")
                                       : counted(measurements.workloads.size(), "workload");
    Notice notice{.text = idle + "Imported " + amount + ".", .details = lines};
    std::vector<Workload> timed = measurements.workloads;
    for (const Run& run : measurements.runs) {
        for (const auto& result : run.results)
            timed.push_back(result->workload);
    }
    lines << layerLines(timed);
    const bool isProfile =
        !measurements.steps.empty() || (!timed.empty() && timed.back().op() == Operation::Kernel);
    if (isProfile)
        notice.offers.push_back(bench.offer("Where Is Time Lost?", "view.Time"));
    else if (!measurements.devices.empty())
        notice.offers.push_back(bench.offer("Advice", "view.Advice"));
    if (measurements.devices.empty() && results > 0)
        notice.offers.push_back({"Choose Its Device…", [bench] {
                                     if (const auto& runs = bench.document.snapshot()->data.runs;
                                         !runs.empty())
                                         askForRunsDevice(bench, runs.back().info.id);
                                 }});
    return {idle + amount + " to import.", lines,
            [bench, notice, read = shareLarge(std::move(measurements))] {
                bench.document.edit("Import", addingImport(read),
                                    [bench, notice](std::size_t) { bench.banner.post(notice); });
            }};
}

class ImportDialog : public AddDialog {
public:
    ImportDialog(const Workbench& bench, const Source& source, const FileFormat& kind)
        : AddDialog(bench, "Import Measurements", "Import"),
          m_catalogue(knownDevices(bench.environment, *bench.document.snapshot())) {
        form()->addRow("From", plainLabel("source", toQt(source.name + ": " + kind.description)));
        m_device->setObjectName("device");
        m_device->addItem("The one that the file names");
        for (const Device& device : m_catalogue.devices())
            m_device->addItem(toQt(device.name).left(60));
        form()->addRow("&Device", m_device);
        m_words =
            addLine(form(), "words", "&Words", {}, "what the file lacks, such as recipe=fp16");
        if (kind.id == "timings" || kind.id == "benchmark" || kind.id == "shapes") {
            m_provider = addLine(form(), "provider", "&Provider", {}, "whose kernels these are");
            m_unit =
                addLine(form(), "unit", "Time &unit", "as in the file", "ns, us, ms, s or tflops");
        }
        if (kind.id == "trace")
            addGraphCaptureLine();
        m_source = addEncodingLine(source, kind);
        connect(m_device, &QComboBox::currentIndexChanged, this, &ImportDialog::reread);
        resize(minimumWidth() * 5 / 4, fontMetrics().height() * 28);
    }

private:
    void addGraphCaptureLine() {
        m_graphCapture = addLine(form(), "graphCapture", "&Graph capture", {},
                                 "a trace or folder with the shapes of replayed CUDA graphs");
        QAction* browse = m_graphCapture->addAction(style()->standardIcon(QStyle::SP_DirOpenIcon),
                                                    QLineEdit::TrailingPosition);
        browse->setText("Choose the trace of the capture");
        connect(browse, &QAction::triggered, this, [this] {
            chooseFile(this, "The Trace of the Capture", {},
                       [this](const auto& path) { m_graphCapture->setText(pathText(path)); });
        });
    }

    Reader reader() const override {
        ImportOptions options{.words = splitWords(m_words->text().toStdString()).words};
        if (m_device->currentIndex() > 0)
            options.device = m_catalogue.devices().at(m_device->currentIndex() - 1);
        if (m_provider) {
            options.provider = m_provider->text().trimmed().toStdString();
            options.timeUnit = m_unit->text().trimmed().toStdString();
        }
        const QString capture = m_graphCapture ? m_graphCapture->text() : QString();
        return [bench = bench(), snapshot = bench().document.snapshot(), source = m_source(),
                catalogue = m_catalogue, options, capture](const Progress& progress) {
            ImportOptions all = options;
            if (!capture.isEmpty())
                all.graphCaptures.push_back(Source::file(toPath(capture)));
            return importPreview(bench, snapshot->data,
                                 readMeasurements(source, catalogue, all, progress));
        };
    }

    std::function<Source()> m_source;
    Catalogue m_catalogue;
    QComboBox* m_device = new QComboBox;
    QLineEdit* m_words = nullptr;
    QLineEdit* m_provider = nullptr;
    QLineEdit* m_unit = nullptr;
    QLineEdit* m_graphCapture = nullptr;
};

} // namespace

QDialog* importDialog(const Workbench& bench, const Source& source, const FileFormat& kind) {
    return new ImportDialog(bench, source, kind);
}

} // namespace rafter::gui
