#pragma once

#include "app/gui/common/latest_task.h"

#include <QWidget>

#include <map>

class QLabel;
class QProgressBar;

namespace rafter::gui {

// A job's link to the window, for use on its own thread.
struct JobControl {
    std::stop_token stop;
    std::function<void(double fraction, const QString& text)> report;

    Progress progress() const; // reports, and throws Cancelled after Stop
};

// Long work that the user started. Each job has a thread, a progress bar and a Stop button.
class Jobs : public QWidget {
    Q_OBJECT

public:
    using Work = std::function<Finish(const JobControl& control)>;

    Jobs();
    ~Jobs() override;

    void start(const QString& title, Work work);
    bool isBusy() const { return !m_jobs.empty(); }

    // `then` runs once every job has ended.
    void stopAll(std::function<void()> then = {});

signals:
    void busyChanged(bool busy);
    void failed(const QString& message);

private:
    struct Running {
        QString title;
        QWidget* row = nullptr;
        QLabel* label = nullptr;
        QProgressBar* bar = nullptr;
        std::jthread thread;
    };

    void addRow(Running& job, int id);
    void run(int id, const Work& work, const std::stop_token& stop);
    void showProgress(int id, double fraction, const QString& text);
    void conclude(int id, const Finish& finish);

    int m_nextId = 0;
    std::function<void()> m_afterStop;
    std::map<int, Running> m_jobs;
};

} // namespace rafter::gui
