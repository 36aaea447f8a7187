"""Rafter's observers against PyTorch's and against the memory roof, on a worker's device.

Usage: observers.py WORKER [peers] [roof] [layouts]
Exits with 1 if a case fails or is incorrect. A missed target is printed, and is not a failure.
"""

import re
import shutil
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from worker import Worker

ROUNDS = 3
SMALL = "3x512x512"
LARGE = "32x64x128x128"
GPU_LARGE = "64x64x128x128"  # 256 MiB in fp32
# Layouts that slow a naive observer down, each of 2^25 elements or close to it.
LAYOUTS = [
    "kind=minmax shape=33554432",
    "kind=minmax shape=33554432 dtype=fp16",
    "kind=minmax shape=33554432 dtype=bf16",
    "kind=per-channel shape=3x11184810",
    "kind=per-channel shape=11184810x3 axis=1",
    "kind=per-channel shape=8192x4096 axis=0",
    "kind=per-channel shape=8192x4096 axis=1",
    "kind=per-channel shape=8192x4096 axis=1 dtype=bf16",
    "kind=per-channel shape=1337x512x7x7 axis=1",
    "kind=per-channel shape=524288x64 axis=0",
    "kind=per-channel shape=64x524288 axis=1",
    "kind=histogram shape=33554432",
    "kind=histogram shape=33554432 act=relu",
    "kind=histogram shape=33554432 data=outliers",
]


def on_gpu(worker: Worker) -> bool:
    return bool(worker.hello["worker"] == "rafter-cuda")


def report(label: str, figures: str, ratio: float, target: float) -> None:
    verdict = "met" if ratio >= target else "MISSED"
    print(f"{label:62} {figures:34} {ratio:7.2f}x  target {target:g}x {verdict}", flush=True)


def torch_step(kind: str, shape: str, axis: int, device: str) -> Callable[[], None]:
    """One training step of PyTorch's observer: observe, then compute the parameters."""
    import torch
    from torch.ao.quantization import observer

    makers: dict[str, Any] = {
        "minmax": observer.MinMaxObserver,
        "per-channel": observer.PerChannelMinMaxObserver,
        "histogram": observer.HistogramObserver,
    }
    module = makers[kind](**({"ch_axis": axis} if kind == "per-channel" else {})).to(device)
    torch.manual_seed(0)
    values = torch.randn([int(extent) for extent in shape.split("x")], device=device)

    def step() -> None:
        module(values)
        module.calculate_qparams()
        if device == "cuda":
            torch.cuda.synchronize()

    step()
    return step


def median_seconds(step: Callable[[], None]) -> float:
    times: list[float] = []
    while sum(times) < 0.15:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare_with_torch(worker: Worker) -> None:
    """Both sides reuse one tensor, as PyTorch's own benchmark does, and take turns."""
    try:
        import torch
    except ImportError:
        print("PyTorch is not installed: no comparison with its observers")
        return
    if not on_gpu(worker):
        torch.set_num_threads(int(worker.hello["conditions"]["threads"]))
        kinds = [("minmax", 0, 1), ("per-channel", 0, 5), ("per-channel", 1, 5)]
        kinds.append(("histogram", 0, 8))
        cases = [(shape, *kind) for shape in (SMALL, LARGE) for kind in kinds]
    elif torch.cuda.is_available():
        cases = [(GPU_LARGE, "histogram", 0, 20)]
    else:
        print("PyTorch has no CUDA device: no comparison with its observers")
        return
    for shape, kind, axis, target in cases:
        words = f"kind={kind} shape={shape}" + (f" axis={axis}" if axis else "")
        step = torch_step(kind, shape, axis, "cuda" if on_gpu(worker) else "cpu")
        rounds = [
            (worker.seconds(f"observer {words}", "warm"), median_seconds(step))
            for _ in range(ROUNDS)
        ]
        ours, theirs = (statistics.median(pair[side] for pair in rounds) for side in (0, 1))
        report(words, f"{ours * 1e3:.3f} ms, PyTorch {theirs * 1e3:.3f} ms", theirs / ours, target)


def observe_rate(worker: Worker, words: str) -> float:
    """Bytes a second of the observe stage, from a cold cache. A histogram reads its input twice."""
    fields = dict(word.split("=") for word in words.split())
    size = 4 if fields.get("dtype", "fp32") == "fp32" else 2
    for extent in fields["shape"].split("x"):
        size *= int(extent)
    stage = worker.measure(f"observer {words}")["stages"][0]
    return (2 if fields["kind"] == "histogram" else 1) * size / (float(stage["time_us"]) * 1e-6)


def likwid_read_rate(threads: str) -> float:
    command = ["likwid-bench", "-t", "load_avx", "-W", f"N:1GB:{threads}", "-i", "3"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"MByte/s:\s+([\d.]+)", output)[0]) * 1e6


def compare_with_roof(worker: Worker, dram_roof: float = 0) -> None:
    if on_gpu(worker):
        roof = dram_roof or worker.roofs()["dram"]
        kinds = ["minmax", "moving-average", "per-channel", "moving-average-per-channel"]
        cases = [(f"kind={kind} shape={GPU_LARGE}", 0.9) for kind in kinds]
        cases.append((f"kind=per-channel shape={GPU_LARGE} axis=3", 0.9))
        cases += [(f"kind=histogram shape={GPU_LARGE} act={act}", 0.7) for act in ("none", "relu")]
    elif shutil.which("likwid-bench"):
        roof = likwid_read_rate(worker.hello["conditions"]["threads"])
        cases = [(f"kind=minmax shape={LARGE}", 0.85)]
    else:
        print("likwid-bench is not installed: no comparison with the read bandwidth")
        return
    name = "DRAM roof" if on_gpu(worker) else "likwid load"
    for words, target in cases:
        rate = observe_rate(worker, words)
        report(words, f"{rate / 1e9:.1f} GB/s, {name} {roof / 1e9:.1f} GB/s", rate / roof, target)


def sweep_layouts(worker: Worker) -> None:
    for words in LAYOUTS:
        rate = observe_rate(worker, f"{words} fake_quantize=1" if on_gpu(worker) else words)
        print(f"{words:62} {rate / 1e9:.1f} GB/s", flush=True)


def main() -> None:
    parts: dict[str, Callable[[Worker], None]] = {
        "peers": compare_with_torch,
        "roof": compare_with_roof,
        "layouts": sweep_layouts,
    }
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    warnings.simplefilter("ignore", DeprecationWarning)
    with Worker(Path(sys.argv[1])) as worker:
        for name in sys.argv[2:] or parts:
            parts[name](worker)


if __name__ == "__main__":
    main()
