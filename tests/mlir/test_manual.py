"""Runs the commands of docs/mlir.md. `cat FILE` writes the file that the page shows."""

import re
import subprocess

from tools import PLUGIN, ROOT


def test_the_commands_print_what_the_page_shows(tmp_path):
    page = (ROOT / "docs/mlir.md").read_text().replace("build/lib/libroe_mlir.so", str(PLUGIN))
    text = "".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    settings, commands = "", 0
    for entry in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, _, shown = entry.partition("\n")
        if command.startswith("cat "):
            (tmp_path / command.split()[1]).write_text(shown)
        elif re.match(r"\w+=", command):
            settings += command + "\n"
        else:
            printed = subprocess.check_output(["bash", "-c", settings + command], cwd=tmp_path)
            assert printed.decode().rstrip() == shown.rstrip()
            commands += 1
    assert commands >= 4
