#include "cpu/host/machine.h"

#include "core/base/text.h"
#include "core/worker/cgroup.h"
#include "cpu/host/disturbance.h"

#include <hwloc.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <set>

namespace rafter::cpu {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology loadTopology() {
    hwloc_topology_t raw = nullptr;
    if (hwloc_topology_init(&raw) != 0)
        throw std::runtime_error("hwloc cannot start");
    Topology topology(raw, hwloc_topology_destroy);
    if (hwloc_topology_load(raw) != 0)
        throw std::runtime_error("hwloc cannot read the processor's topology");
    return topology;
}

// The hardware threads that the process may use: one of every core, then their siblings.
struct Places {
    std::vector<hwloc_obj_t> threads;
    int cores = 0;
};

Places allowedPlaces(hwloc_topology_t topology) {
    const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> allowed(
        hwloc_bitmap_alloc_full(), hwloc_bitmap_free);
    // With OMP_PROC_BIND, the runtime has already narrowed this thread's mask to one place.
    if (omp_get_proc_bind() == omp_proc_bind_false)
        hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_PROCESS);

    Places places;
    std::set<hwloc_obj_t> cores;
    hwloc_obj_t thread = nullptr;
    while ((thread = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, thread))) {
        if (!hwloc_bitmap_intersects(thread->cpuset, allowed.get()))
            continue;
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, thread);
        if (cores.insert(core ? core : thread).second)
            places.threads.insert(places.threads.begin() + places.cores++, thread);
        else
            places.threads.push_back(thread);
    }
    if (places.threads.empty())
        throw std::runtime_error("hwloc finds no processor that this process may use");
    return places;
}

int threadCount(const Places& places) {
    if (std::getenv("OMP_NUM_THREADS"))
        return omp_get_max_threads();
    const auto quota = static_cast<int>(cgroupProcessors().value_or(places.cores));
    return std::clamp(quota, 1, std::min(places.cores, omp_get_num_procs()));
}

bool pinThreads(hwloc_topology_t topology, const std::vector<hwloc_obj_t>& places) {
    if (std::getenv("OMP_PROC_BIND") || omp_get_proc_bind() != omp_proc_bind_false)
        return omp_get_proc_bind() != omp_proc_bind_false;
    int failures = 0;
#pragma omp parallel reduction(+ : failures)
    {
        hwloc_obj_t place = places[omp_get_thread_num() % places.size()];
        failures += hwloc_set_cpubind(topology, place->cpuset, HWLOC_CPUBIND_THREAD) != 0;
    }
    return failures == 0;
}

std::vector<CacheLevel> cachesAbove(const std::vector<hwloc_obj_t>& places) {
    std::set<hwloc_obj_t> seen;
    std::map<unsigned, double> bytesByLevel;
    for (hwloc_obj_t object : places) {
        for (; object; object = object->parent) {
            if (hwloc_obj_type_is_dcache(object->type) && object->attr->cache.size > 0 &&
                seen.insert(object).second)
                bytesByLevel[object->attr->cache.depth] +=
                    static_cast<double>(object->attr->cache.size);
        }
    }
    std::vector<CacheLevel> caches;
    caches.reserve(bytesByLevel.size());
    for (const auto& [level, bytes] : bytesByLevel)
        caches.push_back({"l" + std::to_string(level), bytes});
    return caches;
}

std::string modelName(hwloc_obj_t object) {
    for (; object; object = object->parent) {
        if (const char* name = hwloc_obj_get_info_by_name(object, "CPUModel"))
            return std::string(trimmed(name));
    }
    return "CPU";
}

std::optional<double> reportedHertz(hwloc_obj_t place, const std::string& file) {
    std::ifstream stream("/sys/devices/system/cpu/cpu" + std::to_string(place->os_index) +
                         "/cpufreq/" + file);
    double kilohertz = 0;
    return stream >> kilohertz ? std::optional(kilohertz * 1e3) : std::nullopt;
}

HostMachine describeAndPin() {
    const Topology topology = loadTopology();
    Places places = allowedPlaces(topology.get());
    HostMachine machine{.threads = threadCount(places)};
    places.threads.resize(std::min<std::size_t>(places.threads.size(), machine.threads));
    omp_set_num_threads(machine.threads);
    machine.pinned = pinThreads(topology.get(), places.threads);

    // Virtual machines report no clocks.
    hwloc_obj_t first = places.threads.front();
    const double measured = std::round(measureClockHertz() / 1e8) * 1e8;
    machine.baseHertz = reportedHertz(first, "base_frequency").value_or(measured);
    machine.device = {.id = "cpu",
                      .name = modelName(first),
                      .architecture = "cpu",
                      .processorCount = std::min(machine.threads, places.cores),
                      .clockHertz = reportedHertz(first, "cpuinfo_max_freq").value_or(measured),
                      .memoryBytes =
                          static_cast<double>(hwloc_get_root_obj(topology.get())->total_memory),
                      .caches = cachesAbove(places.threads)};
    return machine;
}

} // namespace

double HostMachine::lastLevelCacheBytes() const {
    constexpr double assumedBytes = 32 << 20; // where the system describes no cache
    double bytes = 0;
    for (const CacheLevel& cache : device.caches)
        bytes = std::max(bytes, cache.bytes);
    return bytes > 0 ? bytes : assumedBytes;
}

const HostMachine& hostMachine() {
    static const HostMachine machine = describeAndPin();
    return machine;
}

} // namespace rafter::cpu
