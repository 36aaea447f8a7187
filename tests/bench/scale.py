"""Time and memory of the command line at 10,000 and 100,000 rows, and how soon it stops.

Usage: scale.py BIN
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def cost(command: list[str], expected_status: int = 0) -> tuple[float, float]:
    """Returns the seconds that a command takes, and its peak resident megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != expected_status:
        sys.exit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def seconds_to_stop(rafter: str) -> float:
    """From Ctrl-C in the middle of a long case until the program has gone."""
    command = [rafter, "measure", "gemm m=8,8192 n=4096 k=4096", "--on", "cpu"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr is not None
        next(line for line in process.stderr if line.startswith("[1/"))
        time.sleep(1)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        if process.wait() != 130:
            sys.exit("The interrupted run did not exit with status 130.")
        return time.perf_counter() - start


def main() -> None:
    rafter = str(Path(sys.argv[1]) / "rafter")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, 100_000):
            words = f"gemm m=1..{rows // 2}+1 n=4096 k=4096 recipe=bf16,fp8-rowwise"
            session = f"{folder}/{rows}.rafter"
            predict = ["predict", words, "--device", "h100-sxm"]
            steps = {
                "predict": predict,
                "predict --session": [*predict, "--session", session],
                "show": ["show", session],
            }
            for name, arguments in steps.items():
                seconds, megabytes = cost([rafter, *arguments, "--format", "json"])
                print(f"{name:18} {rows:7,} rows  {seconds:5.2f} s  {megabytes:4.0f} MB")
    too_many = "gemm m=1..2000+1 n=1..1000+1 k=8"
    seconds, _ = cost([rafter, "predict", too_many, "--device", "h100-sxm"], 2)
    print(f"refusing 2,000,000 workloads     {seconds:5.2f} s")
    print(f"Ctrl-C during a long case        {seconds_to_stop(rafter):5.2f} s")


if __name__ == "__main__":
    main()
