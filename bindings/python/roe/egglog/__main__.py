"""usage: python -m roe.egglog SCRIPT.py [ARGUMENT...]
       python -m roe.egglog -m MODULE [ARGUMENT...]

Runs a program that uses the package egglog, with roe as its engine."""

import runpy
import sys
from pathlib import Path

from .._errors import Error
from . import install


def main() -> None:
    words = sys.argv[1:]
    if words in ([], ["-m"], ["-h"], ["--help"]):
        print(__doc__, file=sys.stderr if words in ([], ["-m"]) else sys.stdout)
        sys.exit(2 if words in ([], ["-m"]) else 0)
    if words[0] != "-m" and not Path(words[0]).exists():
        sys.exit(f"error: there is no file `{words[0]}`")
    try:
        install()
    except Error as error:
        sys.exit(f"error: {error}")
    if words[0] == "-m":
        sys.argv = words[1:]
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = words
        sys.path[0] = str(Path(words[0]).resolve().parent)
        runpy.run_path(words[0], run_name="__main__")


if __name__ == "__main__":
    main()
