"""Turns one case into a result: verify, time together, time each stage alone, verify again."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import groupby
from time import perf_counter
from typing import Any

import torch

from .case import Case
from .checks import CHECKS, check_of
from .checks.attention import reference_elements
from .devices import Device
from .errors import Unsupported
from .guards import Guards
from .operands import fill_operands, input_shape, weight_shape
from .pipeline import BufferSet, Pipeline, chained, cloned
from .providers import Provider
from .sampling import NOISY_SPREAD, Policy, Timing
from .timer import Timer
from .trace import trace_calls

Message = dict[str, Any]

_STAGE_TIME_SHARE = 0.35
_USABLE_MEMORY_SHARE = 0.9
_VERIFICATION_BYTES_PER_ELEMENT = 20  # several copies in float64
_MOST_SETS = 2048
_MOST_PREPARATION_SECONDS = 10
_SLOW_PACKED_KERNEL = "PyTorch's kernel for packed weights is fast only with in=bf16 out=bf16."
_WHY_NOT_RUN = {
    "moe": "PyTorch has no operator for a whole expert layer: measure its products as a gemm with "
    "groups=, or import its time",
    "allreduce": "a worker has one device, and an all-reduce needs several: import a trace of it",
}


def _needed_bytes(case: Case) -> float:
    elements: float = math.prod(input_shape(case))
    if case.op != "attention":
        elements += math.prod(weight_shape(case))
        elements += max(case.stage_bytes.values()) / case.dtype.itemsize
        return _VERIFICATION_BYTES_PER_ELEMENT * elements
    # The cache is drawn in fp32, kept, copied for a set and perhaps converted, but only one head
    # of it at a time is in float64.
    sizes = case.attention
    cache_bytes: int = sizes.cache_elements * (
        4 + 2 * sizes.cache_dtype.itemsize + case.dtype.itemsize
    )
    return cache_bytes + _VERIFICATION_BYTES_PER_ELEMENT * 2 * (
        elements + reference_elements(sizes)
    )


def require_measurable(case: Case, device: Device) -> None:
    words = case.words
    if case.op not in CHECKS:
        raise Unsupported(
            _WHY_NOT_RUN.get(case.op, f"the PyTorch worker cannot run a `{case.op}` row")
        )
    if words.get("pass", "inference") != "inference":
        raise Unsupported("the PyTorch worker times only pass=inference")
    if words.get("addend"):
        raise Unsupported("no worker adds a matrix: add addend=0 to time the product alone")
    if case.group_rows and (words["rows"] != "stacked" or words["batch"] > 1):
        raise Unsupported("the PyTorch worker runs groups only with rows=stacked and batch=1")
    if words.get("lowering") == "gemm" and case.why_not_lowerable:
        raise Unsupported(case.why_not_lowerable)
    if words.get("out") == "int32" and case.op == "conv":
        raise Unsupported("the PyTorch worker has out=int32 only for a GEMM")
    if case.arithmetic == "tf32" and "tf32" not in device.description["precisions"]:
        raise Unsupported(f"{device.description['name']} has no tf32 arithmetic")
    needed = _needed_bytes(case)
    if needed > (usable := _USABLE_MEMORY_SHARE * device.free_bytes()):
        raise Unsupported(
            f"too large: with its reference it needs {needed / 1e9:.3g} GB, and "
            f"{usable / 1e9:.3g} GB can be used"
        )


class Measurement:
    def __init__(self, case: Case, provider: Provider, device: Device, options: Message) -> None:
        self._case = case
        self._provider = provider
        self._device = device
        self._options = options
        self._is_cold = options.get("cache", "cold") == "cold"
        # What is known so far, which a result without a time reports too.
        self.result: Message = {"provider": provider.name, "warnings": [], "figures": {}}
        self.trace: list[Message] = []

    def run(self) -> None:
        """Raises unless it ends with a verified time."""
        case, device = self._case, self._device
        is_tf32 = case.arithmetic == "tf32"
        torch.set_float32_matmul_precision("high" if is_tf32 else "highest")
        torch.backends.cudnn.allow_tf32 = is_tf32
        check = check_of(case, fill_operands(case))

        with self._provider.refusals():
            pipeline = self._provider.build(case, check.argument(0))
            self.result["kernel"] = pipeline.kernel
            is_packed_on_cpu = "pack_mm" in pipeline.kernel and case.device.type == "cpu"
            if is_packed_on_cpu and case.dtype != torch.bfloat16:
                self.result["warnings"].append(_SLOW_PACKED_KERNEL)
            guards = Guards(device, pipeline, check)
            sets = [guards.new_set()]
            guards.verify_first_call(sets[0])
        timer = Timer(device, chained(pipeline.steps), sets, guards.suits_a_graph())
        self._add_sets(timer, guards)
        policy = device.policy.amended(
            self._options.get("sustained", False), self._options.get("deadline_s", 0)
        )
        whole = timer.time(policy)
        if device.is_asynchronous:
            self.result["figures"]["host_seconds"] = timer.host_seconds()
        stages = self._time_stages(pipeline, timer, whole, policy)
        if self._options.get("trace"):
            self.trace = trace_calls(case, pipeline, sets, device)
        guards.verify_after_timing(sets)
        if self._provider.is_users:
            guards.require_no_memory_of_inputs(sets[0])

        self._report(whole, timer.uses_graph)
        self.result["figures"].update(pipeline.figures)
        self.result["warnings"] += pipeline.warnings
        self.result.update(stages=stages, verified=True)
        if check.sqnr_db is not None:
            self.result["sqnr_db"] = check.sqnr_db
        if check.warning:
            self.result["warnings"].append(check.warning)

    def _add_sets(self, timer: Timer, guards: Guards) -> None:
        """Enough that twice the last-level cache passes between two uses of one."""
        set_bytes, cache_bytes = max(self._case.stage_bytes.values()), self._device.cache_bytes
        if self._case.words.get("kind") == "histogram":
            set_bytes /= 2  # it reads one tensor twice
        wanted = 1
        if self._is_cold and set_bytes < 8 * cache_bytes:
            wanted = 1 + math.ceil(2 * cache_bytes / set_bytes)
        deadline = perf_counter() + _MOST_PREPARATION_SECONDS
        while len(timer.sets) < min(wanted, _MOST_SETS) and perf_counter() < deadline:
            buffers = guards.new_set()
            # A first call may tune or compile, and must not fall into a sample.
            buffers.output = timer.run(buffers.argument, buffers.state)
            timer.sets.append(buffers)
        if len(timer.sets) > 1:
            first = timer.sets[0]
            first.output = timer.run(first.argument, first.state)
        rotated_bytes = self.result["figures"]["rotated_bytes"] = set_bytes * len(timer.sets)
        if len(timer.sets) < wanted:
            self.result["warnings"].append(
                f"The cache was not fully cold: {rotated_bytes / 1e6:.3g} MB of buffers were "
                f"rotated through {cache_bytes / 1e6:.3g} MB of cache."
            )

    def _time_stages(
        self, pipeline: Pipeline, timer: Timer, whole: Timing, policy: Policy
    ) -> list[Message]:
        def stage(name: str, kernel: str, timing: Timing) -> Message:
            return {"name": name, "kernel": kernel, "time_us": timing.median_seconds * 1e6}

        groups = [list(steps) for _, steps in groupby(pipeline.steps, lambda step: step.stage)]
        if len(groups) == 1:
            names = [groups[0][0].stage] if groups[0][0].stage else list(self._case.stage_bytes)
            return [stage(names[0], pipeline.kernel, whole)] if len(names) == 1 else []
        if not self._options.get("stages", True) or whole.quality == "disturbed":
            return []
        stages = []
        sets = [BufferSet(each.argument, each.state) for each in timer.sets]
        for steps in groups:
            run = chained(steps)
            alone = replace(timer, run=run, sets=sets, evicts=self._is_cold)
            timing = alone.time(policy.scaled(_STAGE_TIME_SHARE))
            if timing.quality == "disturbed":
                return []
            stages.append(stage(steps[0].stage, replace(pipeline, steps=steps).kernel, timing))
            if steps is not groups[-1]:
                value = run(sets[0].argument, sets[0].state)
                sets = [BufferSet(cloned(value), each.state) for each in sets]
        return stages

    def _report(self, timing: Timing, uses_graph: bool) -> None:
        self.result.update(
            time_us=timing.median_seconds * 1e6,
            spread=timing.spread,
            samples=timing.samples,
            sample_ratios=timing.sample_ratios,
            dropped_share=timing.dropped_share,
            quality=timing.quality,
        )
        warnings = self.result["warnings"]
        if timing.quality == "disturbed":
            warnings.append("Other programs disturbed this time, so it says nothing of the kernel.")
        elif timing.spread > NOISY_SPREAD:
            warnings.append(
                f"The samples are noisy: their middle half spans {timing.spread:.0%} of the median."
            )
        if self._device.is_asynchronous and not uses_graph:
            warnings.append(
                "No graph can capture all of its work, so this is wall-clock time until every "
                "stream is done, and includes the host's overhead."
            )
        arithmetic = self._case.arithmetic
        if arithmetic not in self._device.description["precisions"]:
            warnings.append(f"The device has no {arithmetic} arithmetic, so it was emulated.")
