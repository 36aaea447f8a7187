#pragma once

#include "core/plot/choices.h"

#include <QWidget>

class QComboBox;
class QHBoxLayout;
class QMenu;

namespace rafter::gui {

// The controls that decide what one view draws. Their object names are colourBy, roofs, show,
// subject, recipe, metric, xDimension and yDimension.
class ViewControls : public QWidget {
    Q_OBJECT

public:
    ViewControls(ViewKind kind, QWidget* parent);

    // The spec holds only what these controls decide.
    const FigureSpec& spec() const { return m_spec; }
    void offer(ViewChoices choices);

    void restore(const FigureSpec& spec);
    void pinLabel(const std::string& rowKey, std::optional<PinnedLabel> label); // or unpins it

signals:
    void changed();
    void subjectChosen(const std::optional<rafter::Workload>& workload);

private:
    QComboBox* addCombo(const QString& name, const QString& label, const QString& description,
                        const std::function<void(int)>& chosen);
    QMenu* addMenu(const QString& name, const QString& text, const QString& description);
    void addToggle(QMenu& menu, const QString& text, bool& value);
    void addRoofsMenu();
    void addShowMenu();
    void addSubjectControls();
    void fillRoofsMenu(QMenu& menu);
    void chooseDimension(std::string& dimension, std::string& other, int index);
    void showSpec();

    FigureSpec m_spec;
    ViewChoices m_choices;
    QHBoxLayout* m_layout;
    QComboBox* m_colourBy = nullptr;
    QComboBox* m_subject = nullptr;
    QComboBox* m_recipe = nullptr;
    QComboBox* m_metric = nullptr;
    QComboBox* m_xDimension = nullptr;
    QComboBox* m_yDimension = nullptr;
};

} // namespace rafter::gui
