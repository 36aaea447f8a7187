"""benchmarks.py WORKER PART SECONDS DRAM_ROOF: one part of the kit's check."""

from __future__ import annotations

import importlib.util
import sys
import time
import warnings
from pathlib import Path

import observers
from bench_session import BenchSession, judge
from time_limit import OutOfTime, exit_status

TYPES = "in=bf16 out=bf16"
# Bytes that a cast of bf16 must move for each element: read, once more for a tensor's amax, write.
CAST_BYTES = {
    "int8": 3,
    "fp8-tensorwise": 5,
    "fp8-rowwise": 3,
    "fp8-block": 3 + 4 / 128,
    "mxfp8": 3 + 1 / 32,
    "mxfp4": 2.5 + 1 / 32,
    "nvfp4": 4.5 + 1 / 16,
}
# Images, input and output channels, size, kernel, stride. Both ends of each range come early.
CALIBRATION_SHAPES = [
    (32, 64, 64, "56x56", 3, 1),
    (1, 128, 128, "16x64x64", 3, 1),
    (1, 256, 256, "14x14", 3, 1),
    (32, 256, 1024, "14x14", 1, 1),
    (2, 32, 32, "64x64x64", 3, 1),
    (4, 256, 256, "256x256", 3, 1),
    (1, 512, 512, "4x16x16", 3, 1),
    (32, 3, 64, "224x224", 7, 2),
    (32, 512, 512, "7x7", 3, 1),
    (1, 256, 256, "16x128x128", 3, 1),
    (128, 64, 256, "56x56", 1, 1),
    (2, 64, 128, "32x32x32", 3, 2),
    (32, 128, 128, "56x56", 3, 2),
    (1, 32, 32, "64x64x64", 5, 1),
    (8, 320, 320, "64x64", 3, 1),
    (1, 256, 128, "8x128x128", 1, 1),
    (8, 1280, 1280, "16x16", 3, 1),
    (1, 128, 128, "512x512", 3, 1),
    (1, 64, 256, "56x56", 1, 1),
    (256, 256, 256, "14x14", 3, 1),
]


def conv_words(session: BenchSession, shape: tuple[int, int, int, str, int, int]) -> str:
    images, inputs, outputs, size, kernel, stride = shape
    size = "x".join(str(session.edge(int(extent))) for extent in size.split("x"))
    return (
        f"conv batch={images} cin={inputs} cout={outputs} size={size} kernel={kernel} "
        f"stride={stride} pad={kernel // 2}"
    )


def check_roofs(session: BenchSession) -> None:
    roofs = session.attempt("roofs", lambda worker: worker.roofs()) or {}
    for name, rate in roofs.items():
        print(f"{rate / 1e12:10.3f} T/s  {name}")
    hello = session.worker.hello
    wanted = [*hello["devices"][hello["device_index"]]["precisions"], "l2", "dram"]
    if missing := [name for name in wanted if name not in roofs]:
        session.fail(f"there is no roof for {', '.join(missing)}")
    elif roofs["l2"] <= roofs["dram"]:
        session.fail("the L2 roof is not above DRAM's")


def check_recipes(session: BenchSession) -> None:
    edge = session.edge(4096)
    cube = f"gemm m={edge} n={edge} k={edge}"
    for recipe in (
        "bf16",
        "int8",
        "fp8-tensorwise",
        "fp8-rowwise",
        "fp8-block",
        "mxfp8",
        "nvfp4",
    ):
        session.show(f"{cube} recipe={recipe} {TYPES}")
        session.show(f"gemm m=16 n={edge} k={edge} recipe={recipe} {TYPES} bias=1 act=relu")
        session.show(f"gemm m={edge} n=512 k={edge} groups=8 split=random recipe={recipe} {TYPES}")
    session.show(f"{cube} recipe=fp8-rowwise {TYPES} fast_accum=1 pass=training")

    roof = session.dram_roof
    rows, columns = session.edge(16384), 8192  # 256 MiB
    for recipe, bytes_each in CAST_BYTES.items():
        words = f"quantize m={rows} k={columns} recipe={recipe} in=bf16"
        if not roof:
            session.show(words)
        elif seconds := session.seconds(words):
            judge(
                words,
                "the DRAM roof",
                rows * columns * bytes_each / seconds / roof,
                0.85,
            )


def check_fusion(session: BenchSession) -> None:
    edge = session.edge(4096)
    chain = "in=bf16 quantize=none bias=1 act=relu"
    cases = [f"gemm m={edge} n={edge} k={edge} recipe=int8 out=int8 {chain}"]
    for shape in CALIBRATION_SHAPES[:2]:
        for recipe, out in (("int8", "int8"), ("fp8-rowwise", "e4m3")):
            cases.append(f"{conv_words(session, shape)} recipe={recipe} out={out} {chain}")
    for words in cases:
        fused = session.seconds(words)
        if fused and (unfused := session.seconds(f"{words} fusion=unfused")):
            judge(words, "unfused", unfused / fused, 1)


def check_peers(session: BenchSession) -> None:
    if importlib.util.find_spec("torch"):
        from torch_peers import compare_with_torch

        compare_with_torch(session)
    else:
        print("skipped  this Python has no PyTorch to compare with")
    check_fusion(session)


def check_observers(session: BenchSession) -> None:
    warnings.simplefilter("ignore", DeprecationWarning)
    if roof := session.dram_roof:
        session.attempt("observers", lambda worker: observers.compare_with_roof(worker, roof))
    else:
        session.fail("the observers cannot be judged without the DRAM roof")
    session.attempt("observers", observers.compare_with_torch)


def time_convolutions(session: BenchSession) -> None:
    slowest = 15.0  # three engines to compile, for two recipes
    for done, shape in enumerate(CALIBRATION_SHAPES):
        start = time.monotonic()
        if start + slowest > session.deadline:
            print(f"Time is up after {done} of {len(CALIBRATION_SHAPES)} shapes.")
            if done == 0:
                raise OutOfTime("the first shape")
            return
        for recipe in ("bf16", "int8", "fp8-rowwise"):
            session.show(f"{conv_words(session, shape)} recipe={recipe} {TYPES}")
        slowest = max(slowest, time.monotonic() - start)


def main() -> int:
    program, part, seconds, dram_roof = sys.argv[1:]
    session = BenchSession(Path(program), time.monotonic() + float(seconds), float(dram_roof))
    parts = {
        "roofs": check_roofs,
        "recipes": check_recipes,
        "peers": check_peers,
        "observers": check_observers,
        "calibration": time_convolutions,
    }
    complete = True
    try:
        parts[part](session)
    except OutOfTime as words:
        print(f"Time is up before: {words}")
        # Calibration is meant to fill the time.
        complete = part == "calibration" and session.cases_timed > 0
    session.worker.__exit__()
    return exit_status(session.failures > 0, complete)


if __name__ == "__main__":
    sys.exit(main())
