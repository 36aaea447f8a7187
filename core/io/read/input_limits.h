#pragma once

#include <cstddef>
#include <string_view>

// Each limit is far above real use, and keeps a wrong or hostile file from taking all memory or
// time. docs/importing.md lists them.
namespace rafter::limit {

constexpr std::size_t textBytes = 1'000'000'000; // a file that is held whole, once unpacked
constexpr std::size_t jsonBytes = 256'000'000;   // a JSON document other than a trace
constexpr std::size_t onnxBytes = 2'000'000'000; // protobuf's own limit
constexpr std::size_t traceBytes = 32'000'000'000;
constexpr std::size_t traceEvents = 30'000'000; // operators, launches and GPU events
constexpr std::size_t traceNameBytes = 256'000'000;
constexpr std::size_t tableRows = 1'000'000;
constexpr std::size_t tableColumns = 20'000;
constexpr std::size_t tableCells = 64'000'000;
constexpr std::size_t modelLayers = 4096;

// Throws InputError, as in "x.csv has more than 1,000,000 rows, which is the limit."
void require(std::size_t amount, std::size_t most, std::string_view what,
             std::string_view sourceName);

} // namespace rafter::limit
