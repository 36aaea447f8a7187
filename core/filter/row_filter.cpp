#include "core/filter/row_filter.h"

namespace rafter {

void FacetChoice::toggle(const std::string& value) {
    if (listed.erase(value) == 0)
        listed.insert(value);
}

void FacetChoice::isolate(const std::string& value) {
    const FacetChoice alone{{value}, true};
    *this = *this == alone ? FacetChoice() : alone;
}

} // namespace rafter
