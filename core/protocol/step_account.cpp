#include "core/protocol/step_account.h"

#include "core/base/json.h"

#include <array>

namespace rafter {
namespace {

constexpr std::array accountedTimes{std::pair("span_s", &StepAccount::spanSeconds),
                                    std::pair("idle_s", &StepAccount::idleSeconds),
                                    std::pair("products_s", &StepAccount::productSeconds),
                                    std::pair("attention_s", &StepAccount::attentionSeconds),
                                    std::pair("all_reduces_s", &StepAccount::allReduceSeconds),
                                    std::pair("other_kernels_s", &StepAccount::otherKernelSeconds),
                                    std::pair("copies_s", &StepAccount::copySeconds),
                                    std::pair("overlap_s", &StepAccount::overlapSeconds)};

} // namespace

std::string stepAccountText(const StepAccount& account) {
    nlohmann::json object = {{"device", account.deviceName}};
    for (const auto& [key, member] : accountedTimes)
        object[key] = account.*member;
    for (const KernelTotal& kernel : account.otherKernels)
        object["other_kernels"].push_back(
            {{"name", kernel.name}, {"calls", kernel.calls}, {"time_s", kernel.seconds}});
    return dumpJson(object);
}

StepAccount stepAccountFromText(std::string_view text) {
    const nlohmann::json object = parseJson(text, "The account of a traced step");
    StepAccount account{fieldOr<std::string>(object, "device")};
    for (const auto& [key, member] : accountedTimes)
        account.*member = fieldOr<double>(object, key);
    for (const nlohmann::json& kernel : arrayField(object, "other_kernels"))
        account.otherKernels.push_back({fieldOr<std::string>(kernel, "name"),
                                        fieldOr<std::int64_t>(kernel, "calls"),
                                        fieldOr<double>(kernel, "time_s")});
    return account;
}

} // namespace rafter
