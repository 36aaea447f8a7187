#include "tests/gpu/shim/shim.h"

#include "gpu/kernels/cast.cu"
#include "gpu/kernels/epilogue.cu"
#include "gpu/kernels/roofs.cu"
#include "gpu/kernels/transpose.cu"
#include "gpu/observer/histogram.cu"
#include "gpu/observer/params.cu"
#include "gpu/observer/scan.cu"
