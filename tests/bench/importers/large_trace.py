"""Times `rafter import` on a trace of 300 MB, and gives its peak memory.

Usage: large_trace.py RAFTER
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRACE_BYTES = 300_000_000


def write_trace(path: Path) -> int:
    """Repeats a step in which every event must be kept, the worst case. Returns how often."""
    step = json.loads((Path(__file__).parents[2] / "data/import/trace/current.json").read_text())
    steps = 0
    with path.open("w") as trace:
        trace.write(f'{{"deviceProperties": {json.dumps(step["deviceProperties"])},')
        trace.write('"traceEvents": [{}')
        while trace.tell() < TRACE_BYTES:
            trace.write("," + json.dumps(step["traceEvents"])[1:-1])
            steps += 1
            for event in step["traceEvents"]:
                event["ts"] += 2000
                for key in event["args"].keys() & {"correlation", "External id"}:
                    event["args"][key] += 1000
        trace.write("]}")
    return steps


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "trace.json"
        steps = write_trace(path)
        command = [sys.argv[1], "import", str(path), "--format=json"]
        start = time.monotonic()
        rows = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        seconds = time.monotonic() - start
    if rows[0]["count"] != 3 * steps:
        sys.exit(f"{rows[0]['count']} calls were counted, not {3 * steps}")
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    print(f"A trace of {TRACE_BYTES / 1e6:.0f} MB: {seconds:.1f} s, {megabytes:.0f} MB of memory")


if __name__ == "__main__":
    main()
