#pragma once

#include "app/gui/common/widgets.h"
#include "app/gui/workbench.h"
#include "core/io/read/formats.h"

#include <deque>

class QMimeData;

namespace rafter::gui {

// Recognizes whatever is typed, chosen, dropped or pasted, and passes it to the part that handles
// it.
class Intake : public QObject {
    Q_OBJECT

public:
    explicit Intake(const Workbench& bench);

    void fillMenu(QMenu* menu);
    WordEdit* quickAdd() const { return m_quickAdd; }

    void takeFiles(const Paths& paths);
    void takeData(const QMimeData& data);
    void paste();

signals:
    void sessionOffered(const std::filesystem::path& path);
    void tensorsOffered(const rafter::gui::Paths& paths);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override; // drops on the window

private:
    struct Item {
        Source source;
        FileFormat kind;
    };

    void recognizeAll(std::function<std::vector<Source>()> sources);
    void takeNext();
    void pasteWords(const Source& source);

    Workbench m_bench;
    WordEdit* m_quickAdd;
    std::deque<Item> m_waiting;
    QPointer<QWidget> m_dialog;
};

} // namespace rafter::gui
