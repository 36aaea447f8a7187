"""Plants each kind of fault in a small manual, and requires run_manual.py to find it."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FAKE_RAFTER = """#!/bin/sh
printf 'Commands:\\n  predict  text\\nOptions:\\n  --device ID\\n'
"""


def console(text: str, marks: str = "") -> str:
    return (f"<!-- {marks} -->\n" if marks else "") + f"```console\n{text}\n```\n"


class RunManual(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.page = self.root / "README.md"
        (self.root / "docs/examples").mkdir(parents=True)
        (self.root / "docs/examples/input.txt").write_text("one\ntwo\nthree\nfour\n")
        (self.root / "docs/other.md").write_text("# Other\n\n## What `x` is, really?\n")
        (self.root / "rafter").write_text(FAKE_RAFTER)
        (self.root / "rafter").chmod(0o755)

    def check(self, page: str, *options: str) -> subprocess.CompletedProcess[str]:
        self.page.write_text(page)
        script = Path(__file__).with_name("run_manual.py")
        arguments = [sys.executable, str(script), str(self.root), "--root", str(self.root)]
        return subprocess.run([*arguments, *options], capture_output=True, text=True, check=False)

    def test_a_true_page_passes(self) -> None:
        result = self.check(
            "[a](docs/other.md#what-x-is-really) `rafter predict --device x`\n"
            + console("$ cp input.txt \\\n    copy\n$ cat copy\none\n...\nfour")
            + console("$ echo 'row  2 ms'; false\nrow  1 ms", "varies: times; exits: 1")
            + console("$ rafter predict; false", "skip: needs a GPU")
            + console("$ false", "needs: no_such_module")
        )
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("skipped: needs a GPU", result.stdout)
        self.assertIn("3 commands ran, 2 blocks were skipped", result.stdout)

    def test_each_fault_fails(self) -> None:
        faults = [
            (console("$ echo 2\n1"), "output differs"),
            (console("$ echo unexpected >&2"), "output differs"),
            (console("$ cat input.txt\n...\nthree\n...\ntwo\n..."), "output differs"),
            (console("$ false", "varies: times"), "ended with 1"),
            (console("$ true", "exits: 1"), "ended with 0"),
            (console("$ echo 'new  1'\nold  1", "varies: times"), "no row starts"),
            (console("$ echo a", "varies: times; prints: b"), "does not print"),
            (console("$ true", "skip"), "expected 'NAME: TEXT'"),
            (console("rafter predict"), "must start with"),
            (console("$ rafter predict --devise x", "skip: no GPU"), "no option --devise"),
            ("```sh\nrafter predict\n```\n", "make this a console block"),
            ("```sh\necho | rafter-cpu\n```\n", "make this a console block"),
            ("    rafter predict\n", "belongs in a console block"),
            ("```python\nrafter.predict()\n```\n", "script ended with 1"),
            ("`rafter guess`\n", "no command guess"),
            ("[a](docs/none.md)\n", "no file"),
            ('<img src="none.png">\n', "no file"),
            ("[a](docs/other.md#none)\n", "no heading"),
        ]
        for page, message in faults:
            with self.subTest(page):
                result = self.check(page)
                self.assertEqual(result.returncode, 1, result.stdout)
                self.assertIn(message, result.stdout)

    def test_slow_blocks_run_on_request(self) -> None:
        page = console("$ false", "slow: compiles")
        self.assertEqual(self.check(page).returncode, 0)
        self.assertEqual(self.check(page, "--slow").returncode, 1)

    def test_update_keeps_gaps_and_measured_output(self) -> None:
        measured = console("$ echo 'row  2 ms'\nrow  1 ms", "varies: times")
        stale = console("$ echo new\nold\nlines\n$ cat input.txt\nOne\n...\nthre\n...")
        fresh = console("$ echo new\nnew\n$ cat input.txt\none\n...\nthree\n...")
        self.assertEqual(self.check(stale + measured, "--update").returncode, 0)
        self.assertEqual(self.page.read_text(), fresh + measured)


if __name__ == "__main__":
    unittest.main()
