#pragma once

// Include this before Highway. It disables instruction sets that would be compiled but almost never
// chosen.
#define HWY_DISABLED_TARGETS ~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR)
