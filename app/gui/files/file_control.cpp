#include "app/gui/files/file_control.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/files/recent_menu.h"
#include "app/gui/files/recovery_offer.h"
#include "core/service/sessions.h"

#include <QMenu>
#include <QMessageBox>

namespace rafter::gui {
namespace {

namespace fs = std::filesystem;

constexpr const char* sessionFilter = "Rafter sessions (*.rafter);;All files (*)";

} // namespace

FileControl::FileControl(const Workbench& bench) : m_bench(bench) {
    connect(&bench.document, &Document::changed, this, &FileControl::showTitle);
    connect(&bench.document, &Document::opened, &bench.banner, &Banner::dismissAll);
    connect(&bench.document, &Document::failed, this, [this](const QString& message) {
        m_bench.banner.postError(message, {m_bench.offer("Save As…", "file.saveAs")});
    });
}

void FileControl::fillMenu(QMenu* menu) {
    addCommand(menu, "file.new", "&New", QKeySequence::New, [this] {
        leave([this] { replaceWith([this] { return emptySession(m_bench.environment); }); });
    });
    addCommand(menu, "file.open", "&Open…", QKeySequence::Open, [this] {
        chooseFile(m_bench.window, "Open a Session", sessionFilter,
                   [this](const fs::path& path) { open(path); });
    });
    m_recent = new RecentMenu(menu, [this](const fs::path& path) { open(path); });
    QMenu* examples = menu->addMenu("Open an E&xample");
    for (const Example& example : allExamples()) {
        addCommand(examples, "file.example." + QString::number(examples->actions().size()),
                   toQt(example.title), {}, [this, example] {
                       leave([this, example] {
                           replaceWith([this, example] {
                               return exampleSession(example, m_bench.environment);
                           });
                       });
                   });
    }
    menu->addSeparator();
    addCommand(menu, "file.save", "&Save", QKeySequence::Save, [this] { save(); });
    addCommand(menu, "file.saveAs", "Save &As…", {"Ctrl+Shift+S"}, [this] { saveAs(); });
}

void FileControl::start(const std::optional<fs::path>& path) {
    if (path)
        load(*path);
    else
        replaceWith([this] { return exampleSession(allExamples().front(), m_bench.environment); });
    // After the session has opened, since that clears the banner.
    m_bench.document.afterChanges([this] {
        offerRecovery(m_bench, [this](const fs::path& file) {
            leave([this, file] { replaceWith([file] { return recoverSession(file); }); });
        });
    });
}

void FileControl::open(const fs::path& path) {
    const Snapshot& current = *m_bench.document.snapshot();
    std::error_code noSuchFile;
    if (!current.readOnly && fs::equivalent(path, current.path, noSuchFile))
        return m_bench.remark("That session is open already");
    leave([this, path] { load(path); });
}

void FileControl::leave(const Then& then) {
    m_bench.document.afterChanges([this, then] {
        const Then finishJobs = [this, then] { m_bench.jobs.stopAll(then); };
        if (m_bench.document.snapshot()->hasUnsavedWork())
            askToSave(finishJobs);
        else
            finishJobs();
    });
}

void FileControl::load(const fs::path& path) {
    const auto whyReadOnly = std::make_shared<std::string>();
    const auto session = [path, whyReadOnly] { return openSession(path, *whyReadOnly); };
    m_bench.remark("Opening " + pathText(path.filename()) + "…");
    m_bench.document.replace(session, [this, path, whyReadOnly](const QString& error) {
        m_bench.remark({});
        if (error.isEmpty()) {
            m_recent->remember(path);
        } else if (m_bench.document.snapshot()->generation == 0) {
            m_bench.document.replace(
                [this] { return emptySession(m_bench.environment); },
                [this, error](const QString&) { m_bench.banner.postError(error); });
        } else {
            m_bench.banner.postError(error);
        }
        if (error.isEmpty() && !whyReadOnly->empty()) {
            m_bench.banner.post({.tone = Tone::Warning,
                                 .text = "Opened for reading only. " + toQt(*whyReadOnly),
                                 .offers = {m_bench.offer("Save a Copy…", "file.saveAs")},
                                 .topic = "error"});
        }
    });
}

void FileControl::replaceWith(std::function<OpenSession()> session) {
    m_bench.document.replace(std::move(session), [this](const QString& error) {
        if (!error.isEmpty())
            m_bench.banner.postError(error);
    });
}

void FileControl::save() {
    const Snapshot& current = *m_bench.document.snapshot();
    if (current.untitled || current.readOnly)
        return saveAs();
    m_bench.remark("Every change is saved in " + pathText(current.path) + " as you make it");
}

void FileControl::saveAs(const Then& then) {
    const Snapshot& current = *m_bench.document.snapshot();
    const QString name = current.untitled ? "session" : pathText(current.path.stem()) + "-copy";
    chooseNewFile(m_bench.window, "Save the Session", sessionFilter, name + ".rafter",
                  [this, then](const fs::path& path) {
                      const auto write = [path](Session& session) { saveSessionAs(session, path); };
                      m_bench.document.change(write, [this, path, then](const QString& error) {
                          if (!error.isEmpty())
                              return m_bench.banner.postError(
                                  error, {m_bench.offer("Save Elsewhere…", "file.saveAs")});
                          m_recent->remember(path);
                          m_bench.banner.dismiss("error");
                          m_bench.remark(
                              "Saved. From now on, every change is saved as you make it");
                          if (then)
                              then();
                      });
                  });
}

void FileControl::askToSave(const Then& then) {
    auto* question = new QMessageBox(
        QMessageBox::Question, "Unsaved Session", "This session has never been saved. Save it?",
        QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, m_bench.window);
    question->setObjectName("saveQuestion");
    question->setAttribute(Qt::WA_DeleteOnClose);
    connect(question, &QMessageBox::finished, this, [this, question, then] {
        const auto answer = question->standardButton(question->clickedButton());
        if (answer == QMessageBox::Save)
            saveAs(then);
        else if (answer == QMessageBox::Discard)
            then();
    });
    question->open();
}

void FileControl::showTitle() {
    const Snapshot& current = *m_bench.document.snapshot();
    const QString name = current.untitled ? "Untitled" : pathText(current.path.filename());
    m_bench.window->setWindowTitle(name + (current.readOnly ? " (read-only)" : "") +
                                   "[*] – Rafter");
    m_bench.window->setWindowModified(current.hasUnsavedWork());
}

} // namespace rafter::gui
