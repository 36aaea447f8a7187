#pragma once

#include <optional>
#include <string_view>
#include <vector>

// The files under resources/, compiled into the program so that it runs from anywhere.
namespace rafter {

struct Resource {
    std::string_view path; // relative to resources/
    std::string_view contents;
};

const std::vector<Resource>& allResources();
std::optional<std::string_view> findResource(std::string_view path);

// The release, such as "0.1.0".
std::string_view rafterVersion();

} // namespace rafter
