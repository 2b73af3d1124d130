#!/usr/bin/env python3
"""Rehearses scripts/gpu-check in a folder of its own, with checks that pass, hang and fail."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/gpu-check"
PARTS = {
    "1-quick": "check quick 5 answer echo the answer",
    "2-hangs": "check hangs 1 . sh -c 'echo waiting; sleep 600 & wait'",
    "3-fails": "measure fails 5 . sh -c 'echo wrong; exit 3'",
}


class GpuCheck(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "gpu-checks").mkdir()
        for name, text in PARTS.items():
            (self.folder / f"gpu-checks/{name}.sh").write_text(text + "\n")
        (self.folder / "COMMIT").write_text("abc\n")
        tarfile.open(self.folder / "libraries.tar.gz", "w:gz").close()
        shutil.copy(SCRIPT, self.folder)

    def start(self, *words):
        command = [self.folder / "gpu-check", "--backend", "emulated", *words]
        variables = os.environ | {"OUT": str(self.folder / "out")}
        return self.enterContext(
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables)
        )

    def test_rows_come_as_they_end_and_a_hang_does_not_stop_the_rest(self):
        process = self.start()
        self.assertIn("roe abc", process.stdout.readline())
        self.assertRegex(process.stdout.readline(), "^quick +ok .* the answer")
        self.assertRegex(process.stdout.read(), r"^hangs +TIMED OUT .* waiting\nfails +FAILED")
        self.assertEqual(process.wait(), 1)
        self.assertEqual(sorted(os.listdir(self.folder / "out")), ["logs.tar.gz", "table.txt"])
        with tarfile.open(self.folder / "out/logs.tar.gz") as logs:
            self.assertEqual(logs.extractfile("logs/hangs.log").read(), b"waiting\n")

    def test_only_the_named_parts_run(self):
        process = self.start("quick")
        self.assertNotIn("hangs", process.stdout.read())
        self.assertEqual(process.wait(), 0)
        self.assertEqual(self.start("nothing").wait(), 2)

    def test_checks_past_the_deadline_are_listed_as_not_run(self):
        process = self.start("--seconds", "1", "hangs", "quick")
        self.assertRegex(process.stdout.read(), "quick +NOT RUN")
        self.assertEqual(process.wait(), 1)


if __name__ == "__main__":
    sys.exit(unittest.main())
