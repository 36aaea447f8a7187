"""Runs the manual's commands, compares what they print, and checks the manual's links.

Each `$ ` line of a ```console block runs in a bash of its own, in a fresh folder for each page that
holds a copy of docs/examples. Its standard output and error together must equal the lines under it,
where a line of `...` stands for any lines. A ```python block that uses `rafter.` runs as a script.

An HTML comment before a block changes that, as in <!-- varies: measured times; needs: torch -->:

  varies: REASON   The output depends on the machine. Only the first column of tables is compared.
  prints: TEXT     The block's last command must print this text.
  exits: 1         The status of the block's last command, if it is not 0. "0 or 1" allows both.
  needs: MODULE    Skip the block if this Python lacks the module.
  slow: REASON     Run the block only with --slow.
  skip: REASON     Never run the block, as it needs a GPU, another host or an installation.

A `rafter` command in any other kind of block is an error, unless the block has `skip`. Commands and
options that are only mentioned or skipped must still be known to `rafter --help`.
"""

import argparse
import difflib
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

from manual_output import first_column, matches, renewed
from manual_pages import Block, Command, Page, PageError, read_page

SOURCE = Path(__file__).resolve().parents[2]
COLUMNS = 110
TIMEOUT_SECONDS = 600
RUNS_RAFTER = re.compile(r"(\s*|.*[$|;&] )rafter(-\w+)?( |$)")
# On a terminal each of these lines replaces the one before, so a reader never sees them all.
PROGRESS = re.compile(r"\[\d+/\d+\] |Still waiting ")


class Sandbox:
    """One page's working folder and home folder."""

    def __init__(self, scratch: Path, examples: Path, programs: Path) -> None:
        self.home = Path(tempfile.mkdtemp(dir=scratch))
        self.folder = shutil.copytree(examples, self.home / "work")
        # Measuring the processor's roofs takes seconds, so all pages share them.
        roofs = self.home / ".local/share/rafter/roofs"
        roofs.parent.mkdir(parents=True)
        (scratch / "roofs").mkdir(exist_ok=True)
        roofs.symlink_to(scratch / "roofs")
        dropped = ("XDG_", "DISPLAY", "WAYLAND_DISPLAY", "PYTHONDONTWRITEBYTECODE")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(dropped)} | {
            "HOME": str(self.home),
            "PATH": f"{programs}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(SOURCE / "python"),
            "RAFTER_PROGRAM": str(programs / "rafter"),
            "LC_ALL": "C.UTF-8",
        }

    def run(self, arguments: list[str], columns: int = COLUMNS) -> tuple[int, list[str]]:
        with subprocess.Popen(
            arguments,
            cwd=self.folder,
            env=self.environment | {"COLUMNS": str(columns)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                text = process.communicate(timeout=TIMEOUT_SECONDS)[0]
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                os.killpg(process.pid, signal.SIGKILL)
                raise
        text = text.replace(f"{self.folder}/", "").replace(str(self.home), "~")
        lines = [line.rstrip() for line in text.rstrip().splitlines()]
        return process.returncode, [line for line in lines if not PROGRESS.match(line)]


@cache
def help_text(programs: Path, *command: str) -> str:
    return subprocess.check_output([programs / "rafter", *command, "--help"], encoding="utf-8")


class PageCheck:
    def __init__(self, page: Page, options: argparse.Namespace, scratch: Path) -> None:
        self.page = page
        self.options = options
        self.sandbox = Sandbox(scratch, options.root / "docs/examples", options.programs)
        self.counts: Counter[str] = Counter()
        self.updates: list[tuple[Command, list[str]]] = []

    def report(self, outcome: str, line: int, message: str, details: list[str]) -> None:
        self.counts[outcome] += 1
        print(f"{os.path.relpath(self.page.path)}:{line}: {outcome}: {message}", flush=True)
        for detail in details:
            print("    " + detail)

    def check(self) -> None:
        self.check_links()
        for number, text in self.page.prose:
            if text.startswith("    ") and RUNS_RAFTER.match(text):
                self.report("failed", number, "this command belongs in a console block", [])
            for code in re.findall(r"`([^`]*)`", text):
                self.check_names(number, code)
        for block in self.page.blocks:
            self.check_block(block)
        for command, lines in reversed(self.updates):
            start = command.output_start
            self.page.lines[start : start + len(command.shown)] = lines
        if self.updates:
            self.page.path.write_text("\n".join(self.page.lines) + "\n", encoding="utf-8")

    def check_links(self) -> None:
        for number, link in self.page.links():
            name, _, anchor = link.partition("#")
            target = self.page.path.parent / name if name else self.page.path
            if not target.exists():
                self.report("failed", number, f"the link {link} leads to no file", [])
            elif anchor and anchor not in read_page(target).anchors():
                self.report("failed", number, f"the link {link} leads to no heading", [])

    def check_names(self, number: int, text: str) -> None:
        """Checks the command and options of a line that is not run."""
        call = re.match(r"(?:\$ )?rafter ([a-z]+)( [^|]*|$)", re.sub(r'"[^"]*"', "", text))
        if not call:
            return
        if f"\n  {call[1]} " not in help_text(self.options.programs):
            self.report("failed", number, f"rafter has no command {call[1]}", [])
            return
        option = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
        known = option.findall(help_text(self.options.programs, call[1]))
        for name in option.findall(call[2]):
            if name not in known:
                self.report("failed", number, f"rafter {call[1]} has no option {name}", [])

    def why_skipped(self, block: Block) -> str | None:
        if "skip" in block.marks:
            return block.marks["skip"]
        if "slow" in block.marks and not self.options.slow:
            return f"{block.marks['slow']} (--slow runs it)"
        for module in block.marks.get("needs", "").replace(",", " ").split():
            if not importlib.util.find_spec(module):
                return f"this Python lacks {module}"
        return None

    def check_block(self, block: Block) -> None:
        text = "\n".join(block.lines)
        if reason := self.why_skipped(block):
            self.report("skipped", block.line, reason, [])
            for line in text.replace("\\\n", " ").splitlines():
                self.check_names(block.line, line)
        elif block.language == "console":
            commands = block.commands()
            for command in commands:
                self.check_command(block, command, is_last=command is commands[-1])
        elif block.language == "python" and re.search(r"\brafter\.\w+\(", text):
            status, printed = self.sandbox.run([sys.executable, "-c", text])
            self.counts["ran"] += 1
            if status != 0:
                self.report("failed", block.line, f"the script ended with {status}", printed)
        elif any(RUNS_RAFTER.match(line) for line in block.lines):
            self.report("failed", block.line, "make this a console block, or give a reason", [])

    def check_command(self, block: Block, command: Command, is_last: bool) -> None:
        varies = "varies" in block.marks
        # A disturbed time adds columns to a table, and its names would be shortened to make room.
        columns = 1000 if varies and not self.options.update_measured else COLUMNS
        status, printed = self.sandbox.run(["bash", "-c", command.text], columns)
        self.counts["ran"] += 1
        marks = block.marks if is_last else {}
        if str(status) not in marks.get("exits", "0").split(" or "):
            self.report("failed", command.line, f"the command ended with {status}", printed)
        elif marks.get("prints", "") not in "".join(printed):
            self.report("failed", command.line, f"it does not print '{marks['prints']}'", printed)
        elif matches(command.shown, printed):
            pass
        elif self.options.update_measured if varies else self.options.update:
            lines = renewed(command.shown, printed)
            self.updates.append((command, [(block.indent + line).rstrip() for line in lines]))
            self.report("updated", command.line, command.text.splitlines()[0], [])
        elif not varies:
            lines = renewed(command.shown, printed)
            changes = difflib.unified_diff(command.shown, lines, "shown", "printed", lineterm="")
            self.report("failed", command.line, "the output differs", list(changes))
        elif missing := Counter(first_column(command.shown)) - Counter(first_column(printed)):
            self.report("failed", command.line, f"no row starts with {list(missing)}", printed)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("programs", type=lambda name: Path(name).resolve(), help="the folder that holds rafter")
    add("pages", nargs="*", type=Path, help="the pages to check; by default all")
    add("--update", action="store_true", help="paste in the output that does not vary")
    add("--update-measured", action="store_true", help="paste in the output that varies")
    add("--slow", action="store_true", help="also run the blocks that are marked as slow")
    add("--root", type=Path, default=SOURCE, help="the folder that holds README.md and docs")
    return parser.parse_intermixed_args()


def main() -> int:
    options = parse_options()
    paths = options.pages or sorted([*options.root.glob("*.md"), *options.root.glob("docs/*.md")])
    counts: Counter[str] = Counter()
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        for path in paths:
            try:
                check = PageCheck(read_page(path), options, Path(scratch))
                check.check()
                counts += check.counts
            except PageError as error:
                print(f"{os.path.relpath(path)}:{error}")
                counts["failed"] += 1
    print(
        f"{len(paths)} pages in {time.monotonic() - started:.0f} s: {counts['ran']} commands ran, "
        f"{counts['skipped']} blocks were skipped, {counts['updated']} outputs were updated, "
        f"{counts['failed']} checks failed."
    )
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
