#include "tests/window/window_fixture.h"

#include "app/gui/add/add_dialog.h"
#include "app/gui/common/text.h"
#include "app/gui/measure/target_settings.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QCheckBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QSettings>
#include <QTabBar>
#include <QTabWidget>
#include <QTextBrowser>
#include <QTextDocumentFragment>

namespace rafter::gui {

void Window::SetUp() {
    QSettings().clear();
    QSettings().setValue("measure/deadlineSeconds", "0.002");
    saveTargets(
        {{.name = "This CPU", .on = "cpu", .workerPath = test::undisturbedWorker(m_folder)}});
    start();
}

void Window::start(const std::optional<std::filesystem::path>& path) {
    m_window.reset();
    m_window = std::make_unique<MainWindow>(path);
    for (QTableView* table : m_window->findChildren<QTableView*>())
        new QAbstractItemModelTester(table->model(),
                                     QAbstractItemModelTester::FailureReportingMode::Fatal, table);
    m_window->resize(1280, 720);
    m_window->show();
    settle();
}

void Window::reopen(const std::filesystem::path& path) {
    m_window->close();
    waitFor("the window to close", [this] { return !m_window->isVisible(); });
    start(path);
}

void Window::waitFor(const std::string& what, const std::function<bool()>& condition) const {
    if (!QTest::qWaitFor(condition, 240'000))
        throw std::runtime_error("Still waiting for " + what +
                                 ". The banner says: " + bannerText());
}

void Window::settle() const {
    QApplication::processEvents();
    waitFor("the window to settle", [this] {
        const auto* dialog = dynamic_cast<AddDialog*>(QApplication::activeModalWidget());
        const QList<WordEdit*> edits = m_window->findChildren<WordEdit*>();
        return !m_window->isBusy() && !(dialog && dialog->isBusy()) &&
               std::ranges::none_of(edits, &WordEdit::isBusy);
    });
}

QWidget& Window::shownWidget(const QString& name) const {
    QApplication::processEvents();
    const QList<QWidget*> named = m_window->findChildren<QWidget*>(name);
    for (auto widget = named.rbegin(); widget != named.rend(); ++widget) {
        if ((*widget)->isVisible())
            return **widget;
    }
    throw std::runtime_error(name.toStdString() +
                             " is not shown. The banner says: " + bannerText());
}

bool Window::isShown(const QString& name) const {
    return std::ranges::any_of(m_window->findChildren<QWidget*>(name), &QWidget::isVisible);
}

void Window::trigger(const QString& name) const {
    QAction* action = m_window->bench().action(name);
    if (!action || !action->isEnabled())
        throw std::runtime_error(name.toStdString() + " cannot be chosen.");
    action->trigger();
    settle();
}

void Window::press(const QKeySequence& keys) const {
    m_window->activateWindow();
    waitFor("the keyboard", [this] { return QApplication::activeWindow() == m_window.get(); });
    QTest::keySequence(m_window->windowHandle(), keys);
    settle();
}

void Window::click(const QString& name) const {
    auto& button = shown<QAbstractButton>(name);
    QTest::mouseClick(&button, Qt::LeftButton, {}, {8, button.height() / 2});
    settle();
}

void Window::type(const QString& name, const QString& text) const {
    auto& field = shown<QLineEdit>(name);
    field.setFocus();
    field.selectAll();
    QTest::keyClicks(&field, text);
    settle();
}

void Window::addByWords(const QString& words) const {
    type("quickAdd", words);
    QTest::keyClick(&shown("quickAdd"), Qt::Key_Return);
    settle();
    shown("table").setFocus();
}

void Window::drop(const Paths& paths) const {
    QList<QUrl> urls;
    for (const std::filesystem::path& path : paths)
        urls << QUrl::fromLocalFile(pathText(path));
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(m_window->windowHandle(), &enter);
    QDropEvent release({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(m_window->windowHandle(), &release);
    settle();
}

void Window::answerFileDialog(const std::filesystem::path& path) const {
    type("fileNameEdit", pathText(path));
    shown<QDialog>("QFileDialog").accept();
    settle();
}

void Window::acceptDialog() const {
    if (!shown("add").isEnabled())
        throw std::runtime_error("The dialog says: " + textOf("notes"));
    click("add");
}

void Window::tickDevice(const QString& picker, const QString& id) const {
    click(picker);
    type(picker + "Filter", id);
    QTest::keyClick(&shown(picker + "Filter"), Qt::Key_Return);
    QTest::keyClick(&shown(picker + "Filter"), Qt::Key_Escape);
    settle();
}

void Window::takeOffer(const QString& text) const {
    for (QAbstractButton* button : m_window->findChildren<QAbstractButton*>("offer")) {
        if (button->isVisible() && button->text() == text) {
            QTest::mouseClick(button, Qt::LeftButton);
            return settle();
        }
    }
    throw std::runtime_error(text.toStdString() +
                             " is not offered. The banner says: " + bannerText());
}

void Window::clickRow(int row, Qt::KeyboardModifiers modifiers) const {
    auto& table = shown<QTableView>("table");
    table.scrollTo(cell(row, "Name"));
    QTest::mouseClick(table.viewport(), Qt::LeftButton, modifiers,
                      table.visualRect(cell(row, "Name")).center());
    settle();
}

void Window::clickHeading(const QString& title) const {
    const QHeaderView* header = shown<QTableView>("table").horizontalHeader();
    const int x = header->sectionViewportPosition(cell(0, title).column()) + 20;
    QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {x, header->height() / 2});
    settle();
}

void Window::showTab(const QString& tabs, const QString& title) const {
    auto& widget = shown<QTabWidget>(tabs);
    for (int index = 0; index < widget.count(); ++index) {
        if (widget.tabText(index) == title && widget.isTabVisible(index)) {
            QTest::mouseClick(widget.tabBar(), Qt::LeftButton, {},
                              widget.tabBar()->tabRect(index).center());
            return settle();
        }
    }
    throw std::runtime_error("There is no tab " + title.toStdString());
}

void Window::unfold(const QString& title) const {
    auto& label = shown<QLabel>("inspectorText");
    if (!label.text().contains("fold:" + title))
        throw std::runtime_error("The inspector has no " + title.toStdString());
    emit label.linkActivated("fold:" + title);
    settle();
}

void Window::saveAs(const std::filesystem::path& path) const {
    trigger("file.saveAs");
    answerFileDialog(path);
}

std::vector<std::string> Window::entryWords() const {
    std::vector<std::string> words;
    for (const Entry& entry : session().entries)
        words.push_back(toWords(entry.workload));
    return words;
}

PlotView& Window::plot() const {
    return dynamic_cast<PlotView&>(*shown<QTabWidget>("views").currentWidget());
}

QModelIndex Window::cell(int row, const QString& title, const QString& table) const {
    const QAbstractItemModel* model = shown<QTableView>(table).model();
    for (int column = 0; column < model->columnCount(); ++column) {
        if (model->headerData(column, Qt::Horizontal) == title)
            return model->index(row, column);
    }
    throw std::runtime_error("There is no column " + title.toStdString());
}

std::string Window::cellText(int row, const QString& title, const QString& table) const {
    return cell(row, title, table).data().toString().toStdString();
}

int Window::rowCount(const QString& table) const {
    return shown<QTableView>(table).model()->rowCount();
}

std::string Window::bannerText() const {
    QStringList lines;
    for (const QLabel* label : m_window->findChildren<QLabel*>("noticeText")) {
        if (label->isVisibleTo(m_window.get()))
            lines << label->text();
    }
    return lines.join('\n').toStdString();
}

std::string Window::textOf(const QString& name) const {
    const QWidget* widget = &shown(name);
    if (const auto* browser = qobject_cast<const QTextBrowser*>(widget))
        return browser->toPlainText().toStdString();
    if (const auto* box = qobject_cast<const QPlainTextEdit*>(widget))
        return box->toPlainText().toStdString();
    const QString text = widget->property("text").toString();
    if (const auto* label = qobject_cast<const QLabel*>(widget);
        label && label->textFormat() == Qt::RichText)
        return QTextDocumentFragment::fromHtml(text).toPlainText().toStdString();
    return text.toStdString();
}

} // namespace rafter::gui
