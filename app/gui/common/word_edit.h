#pragma once

#include "app/gui/common/latest_task.h"
#include "app/gui/common/theme.h"
#include "app/gui/common/word_completion.h"
#include "core/workload/workload.h"

#include <QLineEdit>
#include <QPointer>

class QCompleter;
class QLabel;
class QStandardItemModel;

namespace rafter::gui {

using SharedWorkloads = std::shared_ptr<const std::vector<Workload>>;

// A line of workload words. It completes them, underlines a wrong one and says why beneath.
class WordEdit : public QLineEdit {
    Q_OBJECT

public:
    WordEdit();

    void setWords(const QString& words); // as setText, and forgets any error
    bool isBusy() const { return m_check.isBusy(); }

signals:
    void understood(const rafter::gui::SharedWorkloads& workloads); // while typing
    void submitted(const rafter::gui::SharedWorkloads& workloads);  // on Enter
    void pastedTable();

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void suggest();
    void insertSuggestion(const QModelIndex& index);
    void check(bool submit);
    void showValid(const SharedWorkloads& workloads, bool submit);
    void showProblem(const QString& message, const QString& key, bool submit);
    void setMessage(const QString& message, Tone tone = Tone::Muted);
    void placeMessage();

    QStandardItemModel* m_suggestions = nullptr;
    QCompleter* m_completer = nullptr;
    TextSpan m_replaced;
    TextSpan m_fault;
    QString m_summary;
    QPointer<QLabel> m_message;
    LatestTask m_check;
};

} // namespace rafter::gui
