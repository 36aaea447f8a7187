#pragma once

#include "app/gui/main_window.h"
#include "app/gui/views/plot_view.h"
#include "tests/support/support.h"

#include <QAbstractButton>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QTableView>
#include <QTest>

namespace rafter::gui {

// The real window at 1280×720, driven by keys, clicks and drops. Every table's model is under
// QAbstractItemModelTester throughout. A step that cannot be taken throws, and so fails the test.
class Window : public testing::Test {
protected:
    void SetUp() override;
    void start(const std::optional<std::filesystem::path>& path = {});
    void reopen(const std::filesystem::path& path); // after closing as a user does

    void waitFor(const std::string& what, const std::function<bool()>& condition) const;
    void settle() const;

    // The visible widget with that object name. Throws if there is none.
    template <typename Widget = QWidget>
    Widget& shown(const QString& name) const {
        return dynamic_cast<Widget&>(shownWidget(name));
    }
    QWidget& shownWidget(const QString& name) const;
    bool isShown(const QString& name) const;

    void trigger(const QString& action) const;
    void press(const QKeySequence& keys) const;
    void click(const QString& button) const;
    void type(const QString& field, const QString& text) const; // over what is there
    void addByWords(const QString& words) const;
    void drop(const Paths& paths) const;
    void answerFileDialog(const std::filesystem::path& path) const;
    void acceptDialog() const;
    void tickDevice(const QString& picker, const QString& id) const;
    void takeOffer(const QString& text) const;
    void clickRow(int row, Qt::KeyboardModifiers modifiers = {}) const;
    void clickHeading(const QString& title) const;
    void showTab(const QString& tabs, const QString& title) const;
    void unfold(const QString& title) const; // a part of the inspector
    void saveAs(const std::filesystem::path& path) const;

    const SessionData& session() const { return m_window->bench().document.snapshot()->data; }
    const RowStore& store() const { return m_window->bench().rows; }
    std::vector<std::string> entryWords() const;
    PlotView& plot() const;
    QModelIndex cell(int row, const QString& title, const QString& table = "table") const;
    std::string cellText(int row, const QString& title, const QString& table = "table") const;
    int rowCount(const QString& table = "table") const;
    std::string bannerText() const;
    std::string textOf(const QString& name) const; // of a label or a text box

    test::ScratchDirectory m_folder;
    std::unique_ptr<MainWindow> m_window;
};

} // namespace rafter::gui
