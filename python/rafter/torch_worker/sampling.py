"""Warm-up, batching and the rules for stopping, as in core/worker/sampling.cpp."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import perf_counter, sleep

# Takes one sample, and returns the seconds of one call in it.
Sampler = Callable[[], float]

NOISY_SPREAD = 0.1
DISTURBED_SPREAD = 0.5
MOST_CALLS_PER_SAMPLE = 4096
FEWEST_SAMPLES = 3
MOST_KEPT_SAMPLES = 17
SETTLED_SAMPLES = 10
SETTLED_ERROR = 0.005
MOST_LOST_SHARE = 0.05
# For normal noise the median's standard error is 1.253 σ / √n, and the IQR is 1.349 σ.
ERROR_PER_SPREAD = 1.253 / 1.349


@dataclass(frozen=True)
class Policy:
    sample_seconds: float = 1e-3
    warm_up_seconds: float = 0.02
    min_seconds: float = 0.05
    deadline_seconds: float = 0.4
    slow_deadline_seconds: float = 2
    patience_seconds: float = 1
    is_sustained: bool = False

    def scaled(self, factor: float) -> Policy:
        return Policy(
            min(self.sample_seconds, self.deadline_seconds * factor / 10),
            self.warm_up_seconds * factor,
            self.min_seconds * factor,
            self.deadline_seconds * factor,
            self.slow_deadline_seconds * factor,
            self.patience_seconds * factor,
            self.is_sustained,
        )

    def amended(self, sustained: bool, deadline_seconds: float) -> Policy:
        policy = Policy(0.02, 3, 1, 2, 4, self.patience_seconds, True) if sustained else self
        if deadline_seconds <= 0:
            return policy
        policy = policy.scaled(deadline_seconds / policy.deadline_seconds)
        return replace(policy, slow_deadline_seconds=deadline_seconds)


HOST_POLICY = Policy(5e-4, 0.01, 0.025, 0.07, 1.5, 0.6)


@dataclass(frozen=True)
class Timing:
    median_seconds: float
    spread: float
    samples: int
    sample_ratios: tuple[float, ...] = ()  # over the median, evenly spaced from first to last
    dropped_share: float = 0
    lacks_clean_samples: bool = False

    @property
    def quality(self) -> str:
        if self.lacks_clean_samples or self.spread > DISTURBED_SPREAD:
            return "disturbed"
        return "noisy" if max(self.spread, self.dropped_share / 2) > NOISY_SPREAD else "clean"


def _timing_of(seconds: list[float]) -> Timing:
    low, median, high = statistics.quantiles(seconds, n=4, method="inclusive")
    ordered, kept = sorted(seconds), min(len(seconds), MOST_KEPT_SAMPLES)
    picked = (ordered[index * (len(ordered) - 1) // (kept - 1)] for index in range(kept))
    ratios = tuple(round(sample / median, 4) for sample in picked)
    return Timing(median, (high - low) / median, len(seconds), ratios)


def _warmed_sampler(
    make_sampler: Callable[[int], Sampler], policy: Policy, now: Callable[[], float]
) -> Sampler:
    sampler = make_sampler(1)
    start = now()
    fastest = sampler()
    while now() - start < policy.warm_up_seconds / 2:
        fastest = min(fastest, sampler())
    calls = min(round(policy.sample_seconds / max(fastest, 1e-9)), MOST_CALLS_PER_SAMPLE)
    if calls > 1:
        sampler = make_sampler(calls)
        sampler()
    while now() - start < policy.warm_up_seconds:
        sampler()
    return sampler


def sample_until_settled(
    make_sampler: Callable[[int], Sampler],
    policy: Policy,
    lost_seconds: Callable[[], float],
    now: Callable[[], float] = perf_counter,
) -> Timing:
    """Samples that lost time to other programs are dropped, unless too few would be left."""
    sampler = _warmed_sampler(make_sampler, policy, now)
    taken: list[float] = []
    clean: list[float] = []
    next_look = SETTLED_SAMPLES
    start = last_rest = now()
    lost_seconds()
    while True:
        before = now()
        taken.append(sampler())
        after = now()
        is_clean = lost_seconds() <= MOST_LOST_SHARE * (after - before)
        if is_clean:
            clean.append(taken[-1])
        is_trusted = len(clean) >= min(SETTLED_SAMPLES, max(FEWEST_SAMPLES, len(taken) / 2))
        deadline = policy.deadline_seconds
        if len(taken) < SETTLED_SAMPLES:
            deadline = max(deadline, policy.slow_deadline_seconds)
        if not is_trusted:
            deadline += policy.patience_seconds
        if len(taken) >= FEWEST_SAMPLES and after - start >= deadline:
            break
        if len(clean) >= next_look and after - start >= policy.min_seconds:
            if ERROR_PER_SPREAD * _timing_of(clean).spread / math.sqrt(len(clean)) <= SETTLED_ERROR:
                break
            next_look = len(clean) + 1 + len(clean) // 8
        # Past the deadline the other programs get time to finish.
        if not is_clean and after - last_rest > policy.deadline_seconds:
            sleep(policy.patience_seconds / 20)
            sampler()
            lost_seconds()
            last_rest = now()
    return replace(
        _timing_of(clean if is_trusted else taken),
        dropped_share=1 - len(clean) / len(taken),
        lacks_clean_samples=not is_trusted,
    )
