"""ResNet-50 on the CPU: fp32 against int8, fused against unfused, convolution against GEMM.

Usage: resnet50.py BIN [recipes] [fusion] [lowering]

The two sides of a comparison alternate layer by layer. Exits with 1 if a layer fails, or if
measuring both recipes takes over a minute.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

Rows = list[dict[str, Any]]
TARGET_SECONDS = 60


def measure(programs: Path, words: str) -> Rows:
    command = ["measure", "--suite", "resnet50", *words.split(), "--on", "cpu", "--format", "json"]
    output = subprocess.run(
        [str(programs / "rafter"), *command], capture_output=True, text=True, check=False
    )
    if output.returncode:
        sys.exit(output.stderr)
    rows: Rows = json.loads(output.stdout)
    return rows


def milliseconds(rows: Rows) -> float:
    return float(sum(row["time_us"] for row in rows)) / 1e3


def describe(label: str, rows: Rows) -> None:
    stages: Counter[str] = Counter()
    for row in rows:
        stages.update({stage["name"]: stage["time_us"] or 0 for stage in row["stages"]})
    alone = ", ".join(f"{name} {us / 1e3:.1f}" for name, us in stages.items())
    peak = max(row["figures"]["peak_memory_bytes"] for row in rows) / 1e6
    print(f"{label:<14}{milliseconds(rows):6.1f} ms ({alone}); largest layer {peak:.1f} MB")


def compare(first: str, second: str, pairs: list[tuple[dict[str, Any], dict[str, Any]]]) -> None:
    describe(first, [a for a, _ in pairs])
    describe(second, [b for _, b in pairs])
    gains = [a["time_us"] / b["time_us"] for a, b in pairs]
    best = milliseconds([min(pair, key=lambda row: row["time_us"]) for pair in pairs])
    print(
        f"{second} is over 1.05x faster in {sum(gain > 1.05 for gain in gains)} of {len(pairs)} "
        f"layers ({min(gains):.2f}x to {max(gains):.2f}x); the better of each: {best:.1f} ms\n"
    )


def paired(rows: Rows) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    pairs = zip(rows[::2], rows[1::2], strict=True)
    return [(a, b) for a, b in pairs if a["status"] == b["status"] == "ok"]


def recipes(programs: Path) -> bool:
    start = time.perf_counter()
    pairs = paired(measure(programs, "recipe=fp32,int8"))
    seconds = time.perf_counter() - start
    print(f"{len(pairs)} layers verified in both recipes in {seconds:.1f} s, roofs included")
    compare("fp32", "int8", pairs)
    return len(pairs) == 54 and seconds <= TARGET_SECONDS


def fusion(programs: Path) -> bool:
    chain = "recipe=int8 quantize=none bias=1 act=relu out=int8"
    compare("unfused", "fused", paired(measure(programs, f"{chain} fusion=unfused,fused")))
    return True


def lowering(programs: Path) -> bool:
    rows = measure(programs, "recipe=fp32,int8 lowering=conv,gemm")
    pairs = paired([row for row in rows if row["op"] == "conv"])
    for recipe in ("fp32", "int8"):
        compare(f"{recipe} conv", f"{recipe} gemm", [p for p in pairs if p[0]["recipe"] == recipe])
    return True


def main() -> int:
    parts = {"recipes": recipes, "fusion": fusion, "lowering": lowering}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= parts.keys():
        print(__doc__, file=sys.stderr)
        return 2
    met = [parts[name](Path(sys.argv[1])) for name in sys.argv[2:] or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
