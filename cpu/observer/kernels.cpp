#include "cpu/observer/kernels.h"

#include "core/quant/casts.h"

#include <algorithm>
#include <bit>
#include <type_traits>

// Highway includes this file once more for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/observer/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rafter::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "cpu/observer/elements.inl.h"

#include "cpu/observer/count.inl.h"
#include "cpu/observer/params.inl.h"
#include "cpu/observer/scan.inl.h"

template <DataType type>
constexpr ObserverKernels kernelTable = {
    scanRuns<type>,  scanColumns<type>,      countBins<type>,          trackRanges,
    chooseAllParams, fakeQuantizeRuns<type>, fakeQuantizeColumns<type>};

const ObserverKernels* findObserverKernels(DataType type) {
    if (type == DataType::Fp16)
        return &kernelTable<DataType::Fp16>;
    return type == DataType::Bf16 ? &kernelTable<DataType::Bf16> : &kernelTable<DataType::Fp32>;
}

} // namespace
} // namespace rafter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rafter::cpu {

HWY_EXPORT(findObserverKernels);

const ObserverKernels& observerKernels(DataType type) {
    return *HWY_DYNAMIC_DISPATCH(findObserverKernels)(type);
}

} // namespace rafter::cpu
#endif
