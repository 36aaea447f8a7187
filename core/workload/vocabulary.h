#pragma once

#include "core/workload/words.h"

#include <functional>

// How each word is read into a workload and written from one. Private to this folder.
namespace rafter {

struct WordRule {
    WordInfo info;
    std::function<void(Workload&, std::string_view)> read; // throws InputError
    std::function<std::string(const Workload&)> write; // the default, or "", leaves the word out
};

// In canonical order, which is also the order of reading: `size` sets up the axes for `kernel`.
const std::vector<WordRule>& wordRules();

// Throws WordError, suggesting the nearest word of the operation.
const WordRule& ruleFor(const std::string& key, Operation op);

} // namespace rafter
