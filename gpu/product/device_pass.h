#pragma once

#include "gpu/product/device_operand.h"
#include "gpu/product/device_output.h"

namespace rafter::gpu {

// One pass of a GEMM or convolution on the device, from the user's tensors to the user's result.
// In order: construct, allocate the buffers, prepare(), replicate them, chooseKernel().
class DevicePass {
public:
    DevicePass(Buffers& buffers, const Workload& workload, const PassPlan& plan,
               std::unique_ptr<Product> product);
    DevicePass(const DevicePass&) = delete;
    DevicePass& operator=(const DevicePass&) = delete;

    void prepare();
    const ChosenKernel& chooseKernel();

    std::vector<Step> steps() const;
    const std::string& kernel() const { return m_kernel; }

    void poison() const;
    std::optional<std::string> verify();

private:
    ProductCheck productCheck() const;

    const Gpu& m_gpu;
    const Workload& m_workload;
    const PassPlan& m_plan;
    std::unique_ptr<Product> m_product;
    DeviceOperand m_right;
    DeviceOperand m_left;
    DeviceOutput m_output;
    ChosenKernel m_chosen;
    std::string m_kernel;
};

} // namespace rafter::gpu
