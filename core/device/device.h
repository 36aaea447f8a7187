#pragma once

#include "core/workload/workload.h"

namespace rafter {

enum class RoofKind { Compute, Memory };
enum class RoofOrigin { Datasheet, Measured };
template <>
inline const Names enumNames<RoofKind> = {"compute", "memory"};
template <>
inline const Names enumNames<RoofOrigin> = {"datasheet", "measured"};

constexpr const char* readOnlyRoof = "dram-read";
constexpr double steadyRoofMovement = 0.1;

struct Roof {
    // A precision ("bf16"), a recipe with a peak of its own ("mxfp8"), or "dram", "dram-read",
    // "l3", "l2", "l1", "link".
    std::string name;
    RoofKind kind = RoofKind::Compute;
    double perSecond = 0; // dense operations, a multiply-add counting two, or bytes
    RoofOrigin origin = RoofOrigin::Datasheet;
    std::string method; // how a measured roof was obtained, clocks included

    // For a measured roof, the range of its sweeps divided by its value.
    double spread = 0;
    std::vector<double> earlierPerSecond; // its last few measurements, the oldest first

    // How much the roof has varied, within one measurement or between them, relative to its value.
    double movement() const;
    bool operator==(const Roof&) const = default;
};

struct CacheLevel {
    std::string name; // "l1", "l2", "l3"
    double bytes = 0; // over all cores

    bool operator==(const CacheLevel&) const = default;
};

struct Device {
    std::string id; // "h100-sxm", "cpu"
    std::string name;
    std::vector<std::string> driverNames;
    std::string architecture; // "9.0", "gfx942", or "cpu"
    // Multiprocessors or cores. This and the next two are 0 if unknown.
    int processorCount = 0;
    double clockHertz = 0;
    double memoryBytes = 0;
    std::vector<CacheLevel> caches; // smallest first
    std::vector<Roof> roofs;
    std::vector<Precision> precisions; // supported, even if no roof has been measured yet
    std::vector<std::string> sources;
    std::string notes;

    bool isCpu() const { return architecture == "cpu"; }
    bool operator==(const Device&) const = default;
};

const Device* deviceWithId(const std::vector<Device>& devices, std::string_view id); // may be null

// Adds the device, or replaces the one with its id.
void putById(std::vector<Device>& devices, Device device);

// Without an origin: the datasheet's roof where there is one, else the measured. May be null.
const Roof* findRoof(const Device& device, std::string_view name,
                     std::optional<RoofOrigin> origin = std::nullopt);

// "B/s" for memory, "OP/s" for integer arithmetic, and "FLOP/s" for the rest.
const char* rateUnit(const Roof& roof);
const char* rateUnit(const Workload& workload); // of its arithmetic

// The compute roof for a resolved workload's arithmetic, or for `precision` if that is given. May
// be null.
const Roof* computeRoofFor(const Device& device, const Workload& workload,
                           std::optional<Precision> precision = std::nullopt);

// Replaces the device's measured roofs and keeps the datasheet's.
void setMeasuredRoofs(Device& device, const std::vector<Roof>& roofs);

// As setMeasuredRoofs(), but each roof remembers the value that it replaces.
void renewMeasuredRoofs(Device& device, std::vector<Roof> roofs);

bool hasPrecision(const Device& device, Precision precision);

// Whether the device reaches its peers over PCIe, judging by the rate of its link.
bool isLinkedByPcie(const Device& device);

// 90 for NVIDIA's "9.0"; 0 for other vendors.
int computeCapability(const Device& device);

// bf16, else fp16, else fp32: the first that the device has.
const Recipe& baselineRecipe(const Device& device);

// As resolved(), with the types that depend on the device's arithmetic. `device` may be null.
Workload resolvedOn(Workload workload, const Recipe& baseline, const Device* device);

// As arithmeticOf(), but without 16-bit arithmetic a weight-only recipe multiplies in fp32, and
// attention multiplies an fp8 cache in fp8 where the device can.
Precision arithmeticOn(const Workload& workload, const Device& device);

// Why the hardware cannot run a resolved workload, or nothing if it can.
std::optional<std::string> whyUnsupported(const Workload& workload, const Device& device);

} // namespace rafter
