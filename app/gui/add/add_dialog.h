#pragma once

#include "app/gui/workbench.h"
#include "core/io/read/formats.h"
#include "core/workload/words.h"

#include <QDialog>

class QCheckBox;
class QFormLayout;
class QHBoxLayout;
class QPlainTextEdit;
class QPushButton;

namespace rafter::gui {

class DevicePicker;

struct Preview {
    QString summary;
    QStringList notes;
    std::function<void()> commit;     // runs on the GUI thread
    std::function<void()> illustrate; // runs on the GUI thread when the preview is shown
};

// Reads in the background whenever a field changes, and shows what Add would bring, or the error.
class AddDialog : public QDialog {
public:
    bool isBusy() const { return m_delay.isActive() || m_reading.isBusy(); }
    void accept() override;

protected:
    using Reader = std::function<Preview(const Progress& progress)>;

    AddDialog(const Workbench& bench, const QString& title, const QString& verb);

    // Returns a reader for the current values of the fields. It may throw InputError.
    virtual Reader reader() const = 0;

    const Workbench& bench() const { return m_bench; }
    QFormLayout* form() const { return m_form; }
    void addPicture(QWidget* picture); // to the right of the form
    void reread();
    QLineEdit* addLine(QFormLayout* layout, const QString& name, const QString& label,
                       const QString& placeholder, const QString& help);
    QWidget* addRecipeBoxes(const QString& help);
    void addDevicePicker();
    // Adds an Encoding field if the source is a text file. The returned function gives the source
    // with the chosen encoding.
    std::function<Source()> addEncodingLine(const Source& source, const FileFormat& kind);

    // recipe=A,B for the ticked boxes, unless there are none.
    void appendRecipes(std::vector<Word>& words) const;

private:
    void read();
    void showPreview(const Preview& preview, Tone tone);

    Workbench m_bench;
    QFormLayout* m_form;
    QHBoxLayout* m_columns = nullptr;
    QLabel* m_summary;
    QPlainTextEdit* m_notes;
    QProgressBar* m_progress;
    QPushButton* m_add = nullptr;
    QList<QCheckBox*> m_recipes;
    DevicePicker* m_devices = nullptr;
    std::function<void()> m_commit;
    bool m_acceptWhenRead = false;
    QTimer m_delay;
    LatestTask m_reading;
};

} // namespace rafter::gui
