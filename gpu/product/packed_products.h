#pragma once

#include "gpu/product/product.h"
#include "gpu/rules/pass_plan.h"

#include <memory>

// Products of packed weights that use a kernel of our own. Each keeps a reference to its plan.
namespace rafter::gpu {

std::unique_ptr<Product> makeFewRowsProduct(const Gpu& gpu, const PassPlan& plan, bool tunes);

// Unpacks the operands to 16 bits in memory, and multiplies them with the product that `makeWide`
// makes.
using ProductMaker = std::function<std::unique_ptr<Product>(const Workload&, const PassPlan&)>;
std::unique_ptr<Product> makeUnpackingProduct(const Workload& workload, const PassPlan& plan,
                                              const ProductMaker& makeWide);

} // namespace rafter::gpu
