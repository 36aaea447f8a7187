#include "app/gui/common/word_edit.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "core/workload/words.h"

#include <QApplication>
#include <QClipboard>
#include <QCompleter>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QPainter>
#include <QStandardItemModel>
#include <QTreeView>

#include <array>

namespace rafter::gui {

WordEdit::WordEdit() {
    m_suggestions = new QStandardItemModel(0, 2, this);
    m_completer = new QCompleter(m_suggestions, this);
    auto* list = new QTreeView;
    identify(list, "suggestions", "Suggestions");
    list->setHeaderHidden(true);
    list->setRootIsDecorated(false);
    m_completer->setPopup(list);
    m_completer->setWidget(this);
    m_completer->setMaxVisibleItems(10);
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);

    connect(m_completer, qOverload<const QModelIndex&>(&QCompleter::activated), this,
            &WordEdit::insertSuggestion);
    connect(this, &QLineEdit::textEdited, this, [this] {
        m_fault = {};
        suggest();
        check(false);
    });
    connect(&m_check, &LatestTask::failed, this,
            [this](const QString& message) { setMessage(message, Tone::Bad); });
}

void WordEdit::setWords(const QString& words) {
    m_check.cancel();
    m_fault = {};
    m_summary.clear();
    setMessage({});
    setText(words);
    setCursorPosition(0);
}

bool WordEdit::event(QEvent* event) {
    // With nothing typed, Undo and the like are meant for the session.
    if (event->type() == QEvent::ShortcutOverride && text().isEmpty() &&
        static_cast<QKeyEvent*>(event)->modifiers().testFlag(Qt::ControlModifier) &&
        !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Paste))
        return false;
    if (event->type() == QEvent::ShortcutOverride && !isModified() &&
        (static_cast<QKeyEvent*>(event)->matches(QKeySequence::Undo) ||
         static_cast<QKeyEvent*>(event)->matches(QKeySequence::Redo)))
        return false;
    if (event->type() == QEvent::KeyPress && m_completer->popup()->isVisible() &&
        static_cast<QKeyEvent*>(event)->key() == Qt::Key_Tab) {
        const QAbstractItemView* list = m_completer->popup();
        const QModelIndex current = list->currentIndex();
        insertSuggestion(current.isValid() ? current : list->model()->index(0, 0));
        event->accept();
        return true;
    }
    const bool handled = QLineEdit::event(event);
    constexpr std::array moves{QEvent::FocusIn, QEvent::FocusOut, QEvent::Hide, QEvent::Resize};
    if (std::ranges::find(moves, event->type()) != moves.end())
        placeMessage();
    return handled;
}

void WordEdit::keyPressEvent(QKeyEvent* event) {
    QAbstractItemView* list = m_completer->popup();
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        if (list->isVisible() && list->selectionModel()->hasSelection()) {
            insertSuggestion(list->currentIndex());
        } else {
            list->hide();
            check(true);
        }
    } else if (event->key() == Qt::Key_Down && !list->isVisible()) {
        suggest();
    } else if (event->matches(QKeySequence::Paste) &&
               QApplication::clipboard()->text().trimmed().contains('\n')) {
        emit pastedTable();
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

void WordEdit::paintEvent(QPaintEvent* event) {
    QLineEdit::paintEvent(event);
    const QFontMetrics metrics = fontMetrics();
    const auto xAt = [&](qsizetype position) {
        return cursorRect().center().x() + metrics.horizontalAdvance(text().left(position)) -
               metrics.horizontalAdvance(text().left(cursorPosition()));
    };
    QPainter painter(this);
    if (m_fault.length > 0) {
        const int left = xAt(m_fault.start);
        painter.fillRect(left, (height() + metrics.height()) / 2,
                         xAt(m_fault.start + m_fault.length) - left, 2, toneColour(Tone::Bad));
    }
    const QRect room = rect().adjusted(xAt(text().size()) + 16, 0, -8, 0);
    if (metrics.horizontalAdvance(m_summary) < room.width()) {
        painter.setPen(toneColour(Tone::Good));
        painter.drawText(room, Qt::AlignRight | Qt::AlignVCenter, m_summary);
    }
}

void WordEdit::suggest() {
    const WordCompletion completion = completeWords(text(), cursorPosition());
    m_replaced = completion.replaced;
    m_suggestions->setRowCount(0);
    for (const WordSuggestion& suggestion : completion.suggestions) {
        auto* help = new QStandardItem(suggestion.help);
        help->setForeground(toneColour(Tone::Muted));
        m_suggestions->appendRow({new QStandardItem(suggestion.text), help});
    }
    if (completion.suggestions.empty())
        m_completer->popup()->hide();
    else
        m_completer->complete(QRect(0, 0, std::max(width(), 460), height()));
    placeMessage();
}

void WordEdit::insertSuggestion(const QModelIndex& index) {
    const QString suggestion = index.siblingAtColumn(0).data().toString();
    m_completer->popup()->hide();
    setSelection(m_replaced.start, m_replaced.length);
    insert(suggestion);
}

void WordEdit::check(bool submit) {
    m_summary.clear();
    if (text().trimmed().isEmpty()) {
        m_check.cancel();
        setMessage({});
        return;
    }
    m_check.start([this, line = text().toStdString(), submit](const Progress&) -> Finish {
        try {
            return [this, submit, workloads = shareLarge(parseWorkloads(line))] {
                showValid(workloads, submit);
            };
        } catch (const InputError& error) {
            const auto* inWord = dynamic_cast<const WordError*>(&error);
            return [this, submit, message = QString(error.what()),
                    key = inWord ? toQt(inWord->key()) : QString()] {
                showProblem(message, key, submit);
            };
        }
    });
}

void WordEdit::showValid(const SharedWorkloads& workloads, bool submit) {
    m_summary = submit ? QString() : "↵ " + counted(workloads->size(), "workload");
    setMessage({});
    if (submit)
        emit submitted(workloads);
    else
        emit understood(workloads);
}

void WordEdit::showProblem(const QString& message, const QString& key, bool submit) {
    // A word that is still being typed, or not typed yet, is no mistake until Enter.
    const TextSpan span = spanOfWord(text(), key);
    const bool finished = span.length > 0 && span.start + span.length != cursorPosition();
    if (submit || finished) {
        m_fault = span;
        m_completer->popup()->hide();
    }
    setMessage(message, submit || finished ? Tone::Bad : Tone::Muted);
}

void WordEdit::setMessage(const QString& message, Tone tone) {
    setAccessibleDescription(message);
    if (!m_message) {
        if (message.isEmpty())
            return update();
        m_message = plainLabel(objectName() + "Message");
        m_message->setParent(window());
        m_message->setMargin(6);
        m_message->setAutoFillBackground(true);
        m_message->setFrameShape(QFrame::StyledPanel);
        m_message->setAttribute(Qt::WA_TransparentForMouseEvents);
    }
    QPalette colours = QApplication::palette();
    colours.setColor(QPalette::Window, toneBackground(tone));
    m_message->setPalette(colours);
    m_message->setText(message.left(400));
    placeMessage();
    update();
}

void WordEdit::placeMessage() {
    if (!m_message)
        return;
    m_message->setGeometry(QRect(mapTo(window(), QPoint(0, height() + 1)),
                                 QSize(width(), m_message->heightForWidth(width()))));
    m_message->setVisible(!m_message->text().isEmpty() && isVisible() &&
                          window()->focusWidget() == this && !m_completer->popup()->isVisible());
    m_message->raise();
}

} // namespace rafter::gui
