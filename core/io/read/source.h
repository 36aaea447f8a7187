#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace rafter {

// What the user handed over: a file, a model's folder, or pasted text.
struct Source {
    // Reads a pipe, or "-" for standard input, at once, since it can be read only once.
    static Source file(const std::filesystem::path& path, std::string encoding = {});
    static Source pasted(std::string text, std::string name = "the pasted text");

    std::filesystem::path path; // empty if `text` holds it
    std::optional<std::string> text;
    std::string name;     // for messages
    std::string encoding; // of text without a byte-order mark; empty for UTF-8
};

} // namespace rafter
