"""A worker that is started again after a fault, and the lines that a benchmark prints."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from worker import Worker

Answer = TypeVar("Answer")


class BenchSession:
    def __init__(self, program: Path) -> None:
        self._program = program
        self.worker = Worker(program)
        self.failures = 0
        self.on_gpu: bool = self.worker.hello["worker"] == "rafter-cuda"

    def edge(self, on_gpu: int) -> int:
        """A size, made small enough for a processor where that stands in for the GPU."""
        return on_gpu if self.on_gpu else max(on_gpu // 16, min(on_gpu, 2))

    def attempt(self, label: str, ask: Callable[[Worker], Answer]) -> Answer | None:
        try:
            return ask(self.worker)
        except (RuntimeError, OSError) as error:
            if ": unsupported: " in str(error):
                print(f"skipped  {error}")
                return None
            print(f"FAILED   {label}: {error}")
            self.failures += 1
            self.worker.__exit__()
            self.worker = Worker(self._program)
            return None

    def seconds(self, words: str, cache: str = "cold") -> float | None:
        return self.attempt(words.split()[0], lambda worker: float(worker.seconds(words, cache)))

    def dram_roof(self) -> float | None:
        return self.attempt("roofs", lambda worker: float(worker.roofs()["dram"]))

    def show(self, words: str) -> None:
        if seconds := self.seconds(words):
            print(f"{seconds * 1e6:10.1f} us  {words}")


def judge(label: str, against: str, ratio: float, target: float) -> None:
    verdict = "met" if ratio >= target else "MISSED"
    print(f"{verdict:8} {ratio:5.2f}x {against}, target {target:g}x: {label}")
