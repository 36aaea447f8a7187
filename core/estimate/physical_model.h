#pragma once

#include <span>
#include <string_view>

// How long one kernel takes: a launch, tiles in waves over the processors, and memory traffic.
namespace rafter {

// What the model needs to know of a device, for one precision.
struct ModelledMachine {
    double opsPerSecond = 0;
    double bytesPerSecond = 0;
    double processors = 1;
    double cacheBytes = 0; // of the last level
    bool isCpu = false;
    double linkBytesPerSecond = 0; // 0 where unknown
};

// What a fit finds. Rates are fractions of the machine's, so they carry over to another machine.
struct Parameters {
    double launchSeconds = 0;
    double computeEfficiency = 0; // of the peak, within a full tile
    double memoryEfficiency = 0;  // of the bandwidth
    double writeCost = 0;         // of writing a byte, relative to reading one
    double cacheShare = 0;        // the part of the cache that keeps operands between calls
    double cacheSpeedup = 0;      // the cache's bandwidth over memory's
    // The rate at which a processor loads operands, relative to its share of the memory bandwidth.
    double feedRate = 0;
    double storeRate = 0;    // the same for storing a finished tile
    double stepSeconds = 0;  // the least time for one step along k, however small the tile
    double waveSeconds = 0;  // to start and drain one wave of tiles
    double waveRounding = 0; // 1 if a partial wave costs as much as a full one
    double splitSeconds = 0; // to add up partial sums after splitting k
    // The p of the p-norm that combines tile and memory time: 1 adds them, and ∞ takes the larger.
    double overlap = 0;
    double castLaunchSeconds = 0;
    double castEfficiency = 0;
    double castRowSeconds = 0;    // of one processor, for each row
    double castColumnSeconds = 0; // for each column, since one processor walks a whole row
};

struct ParameterInfo {
    std::string_view name; // in calibration files
    double Parameters::* member;
    double gpuPrior;
    double cpuPrior;
    double lowest;
    double highest;
    double freedom; // how far, in the logarithm, the value is expected to lie from its prior
};
std::span<const ParameterInfo> parameterInfos();
Parameters priorParameters(bool isCpu);

// `batch` products of [m,k]·[n,k]ᵀ.
struct ProductKernel {
    double batch = 1;
    double m = 1;
    double n = 1;
    double k = 1;
    double leftElementBytes = 2;
    double rightElementBytes = 2;
    double readBytes = 0; // compulsory, over the whole batch
    double writtenBytes = 0;
    // A factor on the tiles' time, where the library cannot use its fastest kernels.
    double slowdown = 1;
};

struct ProductTime {
    double seconds = 0; // without the launch
    double tileSeconds = 0;
    double memorySeconds = 0;
    double waveFill = 1; // the useful part of the work that the chosen tiles do
};

ProductTime productTime(const ProductKernel& kernel, const ModelledMachine& machine,
                        const Parameters& parameters);

// Several steps that a library runs as one kernel. The model searches for a product's best tiles,
// but takes these as given.
struct FusedKernel {
    double flops = 0;       // with the padding of its tiles
    double bytes = 0;       // read while it multiplies
    double sideBytes = 0;   // moved by the passes before and after
    double sentBytes = 0;   // over the link
    double tiles = 0;       // each has a fixed cost, however little it holds
    double stepsOfTile = 0; // the steps of one tile, which run in sequence
};

ProductTime fusedTime(const FusedKernel& kernel, const ModelledMachine& machine,
                      const Parameters& parameters);

// One pass over memory, such as a cast. Rows and columns are 0 unless it works row by row.
struct StreamKernel {
    double bytes = 0;
    double rows = 0;
    double columns = 0;
};

// The time of the pass, without its launch.
double streamSeconds(const StreamKernel& kernel, const ModelledMachine& machine,
                     const Parameters& parameters);

} // namespace rafter
