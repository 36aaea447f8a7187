#include "app/gui/common/jobs.h"

#include "app/gui/common/text.h"
#include "app/gui/common/theme.h"
#include "app/gui/common/widgets.h"
#include "core/base/error.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QToolButton>

#include <atomic>
#include <utility>

namespace rafter::gui {
namespace {

constexpr int barSteps = 200;

} // namespace

Progress JobControl::progress() const {
    return [*this, last = std::make_shared<std::atomic<int>>(-1)](double fraction) {
        if (stop.stop_requested())
            throw Cancelled();
        const int step = static_cast<int>(fraction * barSteps);
        if (last->exchange(step) != step)
            report(fraction, {});
    };
}

Jobs::Jobs() {
    setObjectName("jobs");
    (new QHBoxLayout(this))->setContentsMargins({});
}

Jobs::~Jobs() {
    for (auto& [id, job] : m_jobs)
        job.thread.request_stop();
}

void Jobs::start(const QString& title, Work work) {
    const int id = m_nextId++;
    Running& job = m_jobs[id];
    job.title = title;
    addRow(job, id);
    showProgress(id, 0, {});
    job.thread = std::jthread(
        [this, id, work = std::move(work)](const std::stop_token& stop) { run(id, work, stop); });
    emit busyChanged(true);
}

void Jobs::stopAll(std::function<void()> then) {
    for (auto& [id, job] : m_jobs)
        job.thread.request_stop();
    if (then && isBusy())
        m_afterStop = std::move(then);
    else if (then)
        then();
}

void Jobs::addRow(Running& job, int id) {
    job.label = plainLabel("jobText");
    job.label->setWordWrap(false);
    job.bar = new QProgressBar;
    job.bar->setAccessibleName(job.title);
    job.bar->setRange(0, barSteps);
    job.bar->setTextVisible(false);
    job.bar->setFixedSize(140, 10);
    auto* stop = new QToolButton;
    identify(stop, "stopJob", "Stop: " + job.title);
    stop->setToolTip("Stop");
    stop->setIcon(icon(Glyph::Stop));
    stop->setIconSize({12, 12});
    stop->setAutoRaise(true);
    connect(stop, &QToolButton::clicked, this, [this, id] {
        if (const auto found = m_jobs.find(id); found != m_jobs.end())
            found->second.thread.request_stop();
    });

    job.row = new QWidget;
    auto* row = new QHBoxLayout(job.row);
    row->setContentsMargins({});
    row->addWidget(job.label);
    row->addWidget(job.bar);
    row->addWidget(stop);
    layout()->addWidget(job.row);
}

void Jobs::run(int id, const Work& work, const std::stop_token& stop) {
    const auto report = [this, id](double fraction, const QString& text) {
        QMetaObject::invokeMethod(
            this, [=, this] { showProgress(id, fraction, text); }, Qt::QueuedConnection);
    };
    Finish finish;
    try {
        finish = work({stop, report});
    } catch (const Cancelled&) {
        finish = nullptr;
    } catch (const std::exception& error) {
        finish = [this, message = QString(error.what())] { emit failed(message); };
    }
    QMetaObject::invokeMethod(
        this, [this, id, finish = std::move(finish)] { conclude(id, finish); },
        Qt::QueuedConnection);
}

void Jobs::showProgress(int id, double fraction, const QString& text) {
    const auto found = m_jobs.find(id);
    if (found == m_jobs.end())
        return;
    const Running& job = found->second;
    const QString line = (text.isEmpty() ? job.title : job.title + ": " + text).simplified();
    const int room = window()->width() / (1 + static_cast<int>(m_jobs.size()));
    job.label->setText(fontMetrics().elidedText(line, Qt::ElideRight, room));
    job.label->setToolTip(plainTip(line));
    job.bar->setValue(static_cast<int>(fraction * barSteps));
}

void Jobs::conclude(int id, const Finish& finish) {
    delete m_jobs.at(id).row;
    m_jobs.at(id).thread.join(); // destroying it instead would mark the job as stopped
    m_jobs.erase(id);
    try {
        if (finish)
            finish();
    } catch (const std::exception& error) {
        emit failed(error.what());
    }
    emit busyChanged(isBusy());
    if (!isBusy() && m_afterStop)
        std::exchange(m_afterStop, {})();
}

} // namespace rafter::gui
