#pragma once

#include "app/gui/common/check_list_button.h"
#include "app/gui/document/session_store.h"
#include "core/device/catalogue.h"

namespace rafter::gui {

// The built-in devices, the user's, and the session's own, which take precedence. A user's file
// that cannot be read is described in `problem`.
Catalogue knownDevices(const Environment& environment, const Snapshot& snapshot,
                       QString* problem = nullptr);

class DevicePicker : public CheckListButton {
public:
    explicit DevicePicker(const QString& name);

    void setCatalogue(Catalogue catalogue);
    std::vector<Device> chosenDevices() const;

private:
    Catalogue m_catalogue;
};

} // namespace rafter::gui
