"""Whether Rafter's conclusions hold on a busy machine, and from one run to the next.

Usage: trust.py BIN [roofs|gate|busy ...]
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

Rows = list[dict[str, Any]]

GATE_RUNS = 20
BUSY_RUNS = 10
BUSY_LOOPS = 4


def rows_of(rafter: Path, *arguments: str | Path) -> Rows:
    command = [rafter, *arguments, "--format", "json"]
    rows: Rows = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return rows


def roofs_are_steady(rafter: Path, _folder: Path) -> bool:
    runs = [rows_of(rafter, "roofs", "--on", "cpu") for _ in range(5)]
    honest = True
    for same_roof in zip(*runs, strict=True):
        rates = [roof["per_second"] for roof in same_roof]
        range_percent = 100 * (1 - min(rates) / max(rates))
        said_percent = max(roof["movement_percent"] for roof in same_roof)
        print(f"{same_roof[0]['name']:10} moved {range_percent:4.1f}%, says {said_percent:4.1f}%")
        honest = honest and (range_percent <= 10 or said_percent > 10)
    return honest


def slower_worker(rafter: Path, folder: Path) -> Path:
    """The CPU worker, doing a third more work than it is asked for."""
    script = folder / "slower-worker"
    script.write_text(
        f"#!/bin/sh\nsed -u 's/m=192 /m=256 /' | '{rafter}-cpu' | sed -u 's/m=256 /m=192 /'\n"
    )
    script.chmod(0o755)
    return script


def gate_holds(rafter: Path, folder: Path) -> bool:
    def measured(name: str, *more: str | Path) -> Path:
        session = folder / f"{name}.rafter"
        words = "gemm m=192 n=1024 k=1024 recipe=fp32"
        rows_of(rafter, "measure", words, "--on", "cpu", "--session", session, *more)
        return session

    def fails(before: Path, after: Path) -> bool:
        command: list[str | Path] = [rafter, "compare", before, after, "--fail-above", "5%"]
        return subprocess.run(command, capture_output=True, check=False).returncode != 0

    passed = caught = 0
    worker = slower_worker(rafter, folder)
    for run in range(GATE_RUNS):
        before = measured(f"before{run}")
        passed += not fails(before, measured(f"same{run}"))
        caught += fails(before, measured(f"slower{run}", "--worker", worker))
    print(f"Of {GATE_RUNS}: {passed} identical runs passed, and {caught} slower ones failed.")
    return min(passed, caught) >= GATE_RUNS - 1


def verdict_of(row: dict[str, Any]) -> str:
    return f"{row['verdict']}, {row['speedup_low']} to {row['speedup_high']}"


def busy_runs_agree(rafter: Path, folder: Path) -> bool:
    def demo(name: str) -> Rows:
        return rows_of(rafter, "demo", "--on", "cpu", "-o", folder / name)

    idle = {row["workload"]: row for row in demo("idle")}
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(BUSY_LOOPS)]
    try:
        rows = [row for run in range(BUSY_RUNS) for row in demo(f"busy{run}")]
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
    claims = [row for row in rows if row["verdict"] in ("faster", "slower")]
    differing = [row for row in claims if row["verdict"] != idle[row["workload"]]["verdict"]]
    print(f"Beside {BUSY_LOOPS} busy loops: {dict(Counter(row['quality'] for row in rows))}")
    print(f"{len(claims)} verdicts of faster or slower; an idle run differs on {len(differing)}.")
    for row in differing:
        print(f"  {row['workload']}: {verdict_of(row)}; idle {verdict_of(idle[row['workload']])}")
    return all(idle[row["workload"]]["verdict"] == "too-close" for row in differing)


def main() -> None:
    rafter = Path(sys.argv[1]).resolve() / "rafter"
    checks = {"roofs": roofs_are_steady, "gate": gate_holds, "busy": busy_runs_agree}
    with tempfile.TemporaryDirectory() as folder:
        met = [checks[name](rafter, Path(folder)) for name in sys.argv[2:] or checks]
    sys.exit(0 if all(met) else 1)


main()
