#!/usr/bin/env python3
"""Run .egg files on the engine in the Python package `egglog`, each on a fresh e-graph.

Prints one JSON object a file: its `seconds` in the engine, and its `results` (table sizes and
extraction costs, as `roe --json` names them) or its `error`.
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from egglog import bindings

TOKENS = re.compile(r'"(?:\\.|[^"\\])*"|;.*|[()]|[^\s();]+')
NOWHERE = bindings.RustSpan(__file__, 0, 0)


def commands_in(path: Path) -> Iterator[list[str]]:
    """Yield the tokens of each top-level command, with includes expanded."""
    tokens: list[str] = []
    depth = 0
    for token in TOKENS.findall(path.read_text(encoding="utf-8")):
        if token.startswith(";"):
            continue
        tokens.append(token)
        depth += {"(": 1, ")": -1}.get(token, 0)
        if depth == 0:
            if tokens[1:2] == ["include"]:
                yield from commands_in(Path(json.loads(tokens[2])))
            else:
                yield tokens
            tokens = []


def run_file(path: Path, scratch: Path) -> dict[str, Any]:
    graph = bindings.EGraph()
    results: list[dict[str, Any]] = []
    seconds = 0.0
    # The package's parser copies its whole input into every node, and a whole included file is
    # checked before any of it runs. So each command is included from a file of its own.
    for tokens in commands_in(path):
        scratch.write_text(" ".join(tokens), encoding="utf-8")
        start = time.perf_counter()
        try:
            outputs = graph.run_program(bindings.Include(NOWHERE, str(scratch)))
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A Rust panic is not an Exception.
            return {"seconds": seconds, "results": results, "error": str(error)}
        seconds += time.perf_counter() - start
        for output in outputs:
            if isinstance(output, bindings.ExtractBest):
                results.append({"cost": output.cost})
            elif isinstance(output, bindings.PrintFunctionSize):
                results.append({"size": output.size})
            elif isinstance(output, bindings.PrintAllFunctionsSize):
                results.append({"sizes": dict(output.sizes)})
    return {"seconds": seconds, "results": results}


def main() -> None:
    memory = Path("/dev/shm")
    with tempfile.TemporaryDirectory(dir=memory if memory.is_dir() else None) as folder:
        for name in sys.argv[1:]:
            print(json.dumps(run_file(Path(name), Path(folder, "command.egg"))), flush=True)


if __name__ == "__main__":
    main()
