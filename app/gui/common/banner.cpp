#include "app/gui/common/banner.h"

#include "app/gui/common/widgets.h"

#include <QAccessible>
#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QToolButton>

namespace rafter::gui {
namespace {

constexpr int longestHeadline = 420;

class NoticeStrip : public QWidget {
public:
    NoticeStrip(const Notice& notice, const std::function<void()>& dismiss) : m_tone(notice.tone) {
        identify(this, "notice." + notice.topic, notice.text);
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(36, 3, 4, 4);
        auto* row = new QHBoxLayout;
        column->addLayout(row);

        QStringList details = notice.details;
        QString headline = notice.text;
        if (headline.size() > longestHeadline || headline.count('\n') > 2) {
            details.prepend(headline);
            headline = headline.section('\n', 0, 0).left(longestHeadline) + "…";
        }
        row->addWidget(plainLabel("noticeText", headline), 1);
        for (const Offer& offer : notice.offers) {
            row->addWidget(pushButton("offer", offer.text, [dismiss, run = offer.run] {
                dismiss();
                run();
            }));
        }
        if (!details.isEmpty())
            addDetails(details, row, column);

        auto* closer = new QToolButton;
        identify(closer, "dismiss", "Dismiss the message");
        closer->setIcon(icon(Glyph::Close));
        closer->setAutoRaise(true);
        connect(closer, &QToolButton::clicked, this, dismiss);
        row->addWidget(closer);
    }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.fillRect(rect(), toneBackground(m_tone));
        painter.fillRect(0, height() - 1, width(), 1, palette().mid());
        const bool calm = m_tone == Tone::Accent || m_tone == Tone::Good;
        const int middle = layout()->itemAt(0)->geometry().center().y();
        icon(calm ? Glyph::Info : Glyph::Warning, m_tone).paint(&painter, 11, middle - 7, 16, 16);
    }

private:
    static void addDetails(const QStringList& lines, QBoxLayout* row, QBoxLayout* column) {
        auto* text = new QPlainTextEdit(lines.mid(0, 500).join('\n'));
        identify(text, "noticeDetails", "Details of the message");
        text->setReadOnly(true);
        text->setFixedHeight(110);
        text->hide();
        column->addWidget(text);
        QPushButton* unfold =
            pushButton("details", "Details", [text] { text->setVisible(text->isHidden()); });
        unfold->setCheckable(true);
        row->addWidget(unfold);
    }

    Tone m_tone;
};

} // namespace

Banner::Banner() {
    setObjectName("banner");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
}

void Banner::post(const Notice& notice) {
    dismiss(notice.topic);
    auto* strip = new NoticeStrip(notice, [this, topic = notice.topic] { dismiss(topic); });
    m_strips[notice.topic] = strip;
    layout()->addWidget(strip);
    QAccessibleEvent alert(strip, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void Banner::postError(const QString& text, std::vector<Offer> offers) {
    post({.tone = Tone::Bad, .text = text, .offers = std::move(offers), .topic = "error"});
}

void Banner::dismiss(const QString& topic) {
    const auto found = m_strips.find(topic);
    if (found == m_strips.end())
        return;
    found->second->hide();
    found->second->deleteLater();
    m_strips.erase(found);
}

void Banner::dismissAll() {
    while (!m_strips.empty())
        dismiss(m_strips.begin()->first);
}

} // namespace rafter::gui
