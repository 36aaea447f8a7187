#pragma once

#include "app/gui/workbench.h"
#include "core/service/advise.h"

#include <QJsonObject>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;

namespace rafter::gui {

// The controls of the advice page. Changing the device count, the context or the library edits the
// session, so that every view follows.
class AdviceControls : public QWidget {
    Q_OBJECT

public:
    explicit AdviceControls(const Workbench& bench);

    AdviceRequest request(); // as the controls stand
    void chooseStack(Stack stack);
    void splitFurther(std::int64_t factor);
    std::optional<std::int64_t> split() const; // empty unless the model is a decoder

    QJsonObject saved() const;
    void restore(const QJsonObject& saved);

signals:
    void changed();

private:
    void createModelControls();
    void createRecipeControls();
    void arrange();
    void showSession();
    void listModels();
    void applySplit();

    Workbench m_bench;
    QComboBox* m_model;
    QWidget* m_decoderControls;
    QComboBox* m_devices;
    QComboBox* m_context;
    QComboBox* m_library;
    QComboBox* m_stack;
    QCheckBox* m_everyRecipe;
    QCheckBox* m_includeHead;
    QCheckBox* m_useFloor;
    QDoubleSpinBox* m_floor;
    QStringList m_knownModels;
    std::optional<std::pair<std::string, StepSizes>> m_split;
};

} // namespace rafter::gui
