#pragma once

#include "core/workload/workload.h"

#include <span>

// A form is all that makes a library choose other kernels for a workload, apart from its size. Each
// form is fitted on its own.
namespace rafter {

constexpr std::int64_t devicesInNode = 8; // the most that any fit has seen

struct Trait {
    std::string_view name;
    bool (*holds)(const Workload& workload);
    double spread;      // added to the interval when an estimate is borrowed across this trait
    bool sharedByPairs; // a workload and its baseline both have it
};
std::span<const Trait> allTraits();

struct Form {
    Operation op = Operation::Gemm; // a lowered convolution is a GEMM
    std::optional<Recipe> recipe;   // null for an observer
    unsigned traits = 0;            // bit i stands for allTraits()[i]

    bool has(std::string_view traitName) const;
    bool operator==(const Form&) const = default;
};

Form formOf(const Workload& resolvedWorkload);
Names traitNames(const Form& form);

// "gemm nvfp4 static"
std::string describeForm(const Form& form);

} // namespace rafter
