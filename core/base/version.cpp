#include "core/base/resources.h"

namespace rafter {

std::string_view rafterVersion() {
    return RAFTER_VERSION;
}

} // namespace rafter
