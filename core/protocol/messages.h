#pragma once

#include "core/device/device.h"
#include "core/protocol/result.h"

#include <variant>

// The JSON lines between rafter and a worker. Fields may be added; readers skip unknown ones.
namespace rafter {

constexpr int protocolVersion = 1;

enum class CacheMode { Cold, Warm };
template <>
inline const Names enumNames<CacheMode> = {"cold", "warm"};

struct MeasureOptions {
    CacheMode cache = CacheMode::Cold;
    bool sustained = false;
    bool trace = false;
    double deadlineSeconds = 0; // for sampling one case; 0 leaves it to the worker
    bool timesStages = true;    // also times each stage alone, after timing them together
    // If false, a GPU takes the first correct kernel and does not search for the fastest.
    bool tunes = true;
};

struct MeasureRequest {
    Workload workload; // resolved
    MeasureOptions options;
};

struct RoofsRequest {};

// One batch for an observer. `byteCount` raw bytes follow the line: little-endian elements of
// observer.type in C order, observer.shape in all. State carries over until `first` is set again.
struct ObserveRequest {
    ObserverSpec observer;
    bool first = true;
    std::int64_t byteCount = 0;
};

struct Request {
    std::int64_t id = 0;
    std::variant<MeasureRequest, RoofsRequest, ObserveRequest> body;
};

// Whether a worker's machine has an NVIDIA GPU, even if this worker does not use it.
enum class HostGpu {
    None,
    Card,   // on the bus, but without a driver, or not given to this container or job
    Device, // a device file exists, which programs may open
};

template <>
inline const Names enumNames<HostGpu> = {"none", "card", "device"};

// What the GPU worker reports on a machine without NVIDIA's driver.
inline constexpr const char* noNvidiaDriver = "no NVIDIA driver is installed";

// A worker's first line. Devices are as the driver describes them, with no roofs.
struct Hello {
    int protocol = protocolVersion;
    std::string worker; // "rafter-cpu"
    std::string version;
    std::string host;
    std::vector<Device> devices;
    int deviceIndex = 0;   // the one that it measures on
    Conditions conditions; // threads, driver and library versions
    std::string problem;   // why there is no device
    Names providers;       // whose kernels it runs; an older worker lists none
    HostGpu hostGpu = HostGpu::None;
};

struct TraceEvent {
    std::string name;
    std::string category; // "workload", "stage" or "kernel"
    double startSeconds = 0;
    double durationSeconds = 0;
};

struct MeasureReply {
    Result result;
    MeasureOptions options; // echoed, so that a job's output stands alone
    std::vector<TraceEvent> trace;
    bool exiting = false; // the device is unusable in this process, which ends after this line
};

struct RoofsReply {
    std::vector<Roof> roofs;
    std::string problem; // why there are none: the device was too busy
};

// An observer's state after a batch, with one entry a channel. NaN and infinities are left out.
struct Observation {
    std::vector<float> min;
    std::vector<float> max;
    std::vector<float> rangeMin; // the range that the scale covers: the histogram's may be narrower
    std::vector<float> rangeMax;
    std::vector<float> scale;
    std::vector<std::int32_t> zeroPoint;
    std::vector<std::uint64_t> histogram;
    std::uint64_t nanCount = 0;
    std::uint64_t infinityCount = 0;
};

struct ErrorReply {
    std::string message;
};

struct Reply {
    std::int64_t id = 0; // the request's; 0 for Hello
    std::variant<Hello, MeasureReply, RoofsReply, Observation, ErrorReply> body;
};

// One line, without the newline.
std::string encode(const Request& request);
std::string encode(const Reply& reply);

// These throw InputError on a line that is no such message.
Request decodeRequest(std::string_view line);
std::int64_t idOfRequest(std::string_view line); // works even if the request cannot be decoded
Reply decodeReply(std::string_view line);

// A run's conditions: the worker's, with the cache and timing modes.
Conditions conditionsOf(const Hello& hello, const MeasureOptions& options);

} // namespace rafter
