"""Times calls over sets of buffers: as a graph between device events, or else by the clock."""

from __future__ import annotations

import gc
import math
import statistics
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle, islice
from time import perf_counter, sleep
from typing import Any

from .devices import Device, Work
from .host import ContentionMeter
from .pipeline import BufferSet
from .sampling import Policy, Sampler, Timing, sample_until_settled

_HOST_SAMPLES = 9
_LONGEST_REST_SECONDS = 0.05


@dataclass
class Timer:
    device: Device
    run: Callable[[Any, Any], Any]
    sets: list[BufferSet]
    uses_graph: bool = False
    # For one stage alone, whose part of all the sets might fit in the cache.
    evicts: bool = False

    def time(self, policy: Policy) -> Timing:
        gc.disable()
        try:
            # Between a graph's events, the host's delays do not count.
            if self.uses_graph:
                make = self._sampler if policy.is_sustained else self._resting_sampler
                return sample_until_settled(make, policy, lambda: 0.0)
            with closing(ContentionMeter()) as meter:
                return sample_until_settled(self._sampler, policy, meter.lost_seconds)
        finally:
            gc.enable()

    def host_seconds(self) -> float:
        """How long a call takes to return, without waiting for the device."""
        seconds = []
        for buffers in islice(cycle(self.sets), _HOST_SAMPLES):
            self.device.synchronize()
            start = perf_counter()
            self.run(buffers.argument, buffers.state)
            seconds.append(perf_counter() - start)
        self.device.synchronize()
        return statistics.median(seconds)

    def _resting_sampler(self, calls: int) -> Sampler:
        """Rests for as long as it works, as rafter-cuda does, to stay below the power limit."""
        sampler = self._sampler(calls)

        def sample() -> float:
            seconds = sampler()
            sleep(min(seconds * calls, _LONGEST_REST_SECONDS))
            return seconds

        return sample

    def _sampler(self, calls: int) -> Sampler:
        if self.evicts:
            calls = min(calls, len(self.sets))
        elif self.uses_graph:
            calls = len(self.sets) * math.ceil(calls / len(self.sets))
        work = self._calls(calls)
        seconds_of: Callable[[Work], float] = self.device.wall_seconds
        if self.uses_graph:
            replay = self.device.record(work)
            if replay is None:
                raise RuntimeError("one call could be captured in a graph, but several could not")
            work, seconds_of = replay, self.device.seconds_of_replay

        def sample() -> float:
            if self.evicts:
                self.device.evict_caches()
            return seconds_of(work) / calls

        return sample

    def _calls(self, count: int) -> Work:
        run, turns = self.run, cycle(self.sets)

        def warm() -> None:
            argument, state = self.sets[0].argument, self.sets[0].state
            for _ in range(count):
                run(argument, state)

        # An output that is kept cannot lend its memory, still in the cache, to the next call.
        def cold() -> None:
            for buffers in islice(turns, count):
                buffers.output = run(buffers.argument, buffers.state)

        return warm if len(self.sets) == 1 else cold
