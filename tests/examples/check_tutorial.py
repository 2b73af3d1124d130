#!/usr/bin/env python3
"""Runs one example, and checks that the tutorial shows its output and quotes only real code."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ("embedding.md", "c.md", "rust.md")


def squeeze(text: str) -> str:
    return " ".join(text.split())


def main() -> None:
    tutorial = "".join((ROOT / "docs" / page).read_text() for page in PAGES)
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", tutorial, re.MULTILINE | re.DOTALL)
    output = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True).stdout
    if ("text", output) not in blocks:
        sys.exit(f"docs/ does not show this output:\n{output}")

    sources = [*(ROOT / "examples").rglob("*.c*"), *(ROOT / "examples/rust").glob("*.rs")]
    code = squeeze(" ".join(path.read_text() for path in sources))
    for language, block in blocks:
        if language in ("c", "cpp", "rust") and squeeze(block) not in code:
            sys.exit(f"docs/ quotes code that no example has:\n{block}")


if __name__ == "__main__":
    main()
