#pragma once

#include <QMenu>

#include <filesystem>
#include <functional>

namespace rafter::gui {

// Open Recent, which adds itself to `parent`.
class RecentMenu : public QMenu {
public:
    RecentMenu(QMenu* parent, const std::function<void(const std::filesystem::path&)>& open);

    void remember(const std::filesystem::path& path);

private:
    void listFiles();
};

} // namespace rafter::gui
