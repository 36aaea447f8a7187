#pragma once

#include "core/workload/workload.h"

// Sizes that follow from a valid attention or expert layer.
namespace rafter {

// Whether it has only a few new tokens after a longer context. Libraries use other kernels for
// that.
bool isDecode(const AttentionShape& attention);

// What one head multiplies. Latent attention decodes on the cached values themselves, and expands
// them to keys and values for a prefill.
struct HeadSizes {
    std::int64_t key = 0;
    std::int64_t value = 0;
};
HeadSizes headSizesOf(const AttentionShape& attention);
std::int64_t keyHeadsRead(const AttentionShape& attention);

double visiblePairs(const AttentionShape& attention);   // of queries and keys, in one sequence
std::int64_t keysRead(const AttentionShape& attention); // of one sequence
DataType cacheTypeOf(const Workload& resolvedAttention);
bool hasOwnCacheType(const Workload& workload); // attention whose cache is not of the recipe's type
std::string cacheWordOf(const Workload& attention); // as in "kv=fp8"

// One device's part of an expert layer.
struct LocalExperts {
    std::int64_t count = 0;
    std::int64_t channels = 0;
    std::int64_t rows = 0;    // a token has one for each expert that it visits
    std::int64_t reached = 0; // the experts that are expected to get a row
};
LocalExperts localExpertsOf(const MoeShape& moe);

// Bytes including scales: of `copies` matrices [n,k], and of `experts` experts of an expert layer.
double weightBytes(const Recipe& recipe, std::int64_t n, std::int64_t k, std::int64_t copies = 1);
double expertBytes(const Recipe& recipe, const MoeShape& moe, std::int64_t experts);

} // namespace rafter
