"""The processor, and a GPU that PyTorch calls `cuda`, AMD's included."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from functools import cached_property
from time import perf_counter
from typing import Any

import torch

from . import host
from .native import ask_native
from .sampling import HOST_POLICY, Policy

Work = Callable[[], object]


class Device:
    """Its work is done when a call returns."""

    policy = HOST_POLICY
    is_asynchronous = False
    native_program = "rafter-cpu"

    def __init__(self, name: str, descriptions: list[dict[str, Any]], index: int = 0) -> None:
        self.torch_device = torch.device(name)
        self.descriptions = descriptions
        self.index = index
        self.description = descriptions[index]
        self.conditions = {"PyTorch": str(torch.__version__)}

    @property
    def cache_bytes(self) -> float:
        return float(max(self.description["cache_bytes"].values(), default=32 << 20))

    def free_bytes(self) -> float:
        return host.free_bytes()

    def synchronize(self) -> None:
        """Waits for the work of every stream."""

    def evict_caches(self) -> None:
        self._eviction_buffer.sum()

    def record(self, work: Work) -> Work | None:
        """A graph's replay, or None if the device or the work allows none."""
        return None

    def seconds_of_replay(self, replay: Work) -> float:
        return self.wall_seconds(replay)

    def wall_seconds(self, work: Work) -> float:
        self.synchronize()
        start = perf_counter()
        work()
        self.synchronize()
        return perf_counter() - start

    @cached_property
    def _eviction_buffer(self) -> torch.Tensor:
        return torch.ones(int(2 * self.cache_bytes) // 4, device=self.torch_device)


class Gpu(Device):
    policy = Policy()
    is_asynchronous = True
    native_program = "rafter-cuda"
    # Longer than the host needs to queue two events and a graph.
    _HEAD_START_CYCLES = 1_000_000

    def __init__(self, index: int) -> None:
        count = torch.cuda.device_count()
        if index >= count:
            raise ValueError(f"there is no cuda:{index}; PyTorch sees {count} GPUs")
        properties = map(torch.cuda.get_device_properties, range(count))
        super().__init__(f"cuda:{index}", [describe_gpu(each) for each in properties], index)
        torch.cuda.set_device(index)
        torch.backends.cudnn.benchmark = True
        warnings.filterwarnings("ignore", "Synchronization debug mode is a prototype")

    def free_bytes(self) -> float:
        torch.cuda.empty_cache()
        return float(torch.cuda.mem_get_info()[0])

    def synchronize(self) -> None:
        torch.cuda.synchronize()

    def record(self, work: Work) -> Work | None:
        graph = torch.cuda.CUDAGraph()
        try:
            # A capture that fails leaves its own stream current, unless another is restored.
            with torch.cuda.stream(torch.cuda.current_stream()), torch.cuda.graph(graph):
                # Waiting for the device would spoil the capture; this raises before that.
                torch.cuda.set_sync_debug_mode("error")
                try:
                    work()
                finally:
                    torch.cuda.set_sync_debug_mode("default")
        except RuntimeError:
            return None
        replay: Work = graph.replay
        return replay

    def seconds_of_replay(self, replay: Work) -> float:
        cuda: Any = torch.cuda
        start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
        cuda._sleep(self._HEAD_START_CYCLES)
        start.record()
        replay()
        end.record()
        self.synchronize()
        return float(start.elapsed_time(end)) * 1e-3


def describe_gpu(properties: Any) -> dict[str, Any]:
    """As rafter-cuda does."""
    if torch.version.hip:
        architecture = properties.gcnArchName.split(":")[0]
        has = {
            "int8": True,
            "bf16": True,
            "fp8": architecture.startswith(("gfx94", "gfx95", "gfx12")),
        }
        has["fp4"] = architecture.startswith("gfx95")
    else:
        architecture = f"{properties.major}.{properties.minor}"
        first_capability = {"int8": 61, "tf32": 80, "bf16": 80, "fp8": 89, "fp4": 100}
        capability = 10 * properties.major + properties.minor
        has = {name: capability >= first for name, first in first_capability.items()}
    return {
        "id": re.sub("[^a-z0-9]", "-", properties.name.strip().lower()),
        "name": properties.name,
        "driver_names": [properties.name],
        "architecture": architecture,
        "processors": properties.multi_processor_count,
        "memory_bytes": properties.total_memory,
        "cache_bytes": {"l2": properties.L2_cache_size},
        "precisions": ["fp64", "fp32", "fp16", *(name for name in has if has[name])],
    }


def _open_processor(was_asked_for: bool) -> Device:
    if replies := ask_native(Device.native_program, 0):
        native = replies[0]
        if not was_asked_for and native.get("host_gpu") == "device":
            raise ValueError(
                f"there is a GPU, but PyTorch {torch.__version__} cannot use it. "
                "To measure the CPU instead, choose it: --on torch:cpu"
            )
        torch.set_num_threads(int(native["conditions"]["threads"]))
        device = Device("cpu", native["devices"])
    else:
        device = Device("cpu", [host.describe_processor(torch.get_num_threads())])
    device.conditions["threads"] = str(torch.get_num_threads())
    return device


def open_device(name: str) -> Device:
    if not re.fullmatch(r"|cpu|cuda(:\d+)?", name):
        raise ValueError(f"the device '{name}' is not cpu, cuda or cuda:N")
    if name == "cpu" or not (name or torch.cuda.is_available()):
        return _open_processor(bool(name))
    if not torch.cuda.is_available():
        raise ValueError(f"PyTorch {torch.__version__} finds no GPU")
    return Gpu(int(name.partition(":")[2] or 0))
