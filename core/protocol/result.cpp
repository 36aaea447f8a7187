#include "core/protocol/result.h"

namespace rafter {

const Names& namesOf(Status) {
    static const Names names = {"ok", "unsupported", "incorrect", "failed", "cancelled"};
    return names;
}

const Names& namesOf(RunKind) {
    static const Names names = {"measured", "imported"};
    return names;
}

} // namespace rafter
