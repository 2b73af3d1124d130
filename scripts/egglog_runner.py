#!/usr/bin/env python3
"""Run .egg files on the engine in the Python package `egglog`, each on a fresh e-graph.

Prints one JSON object a file: its `seconds` in the engine, and its `results` (table sizes and
extraction costs, as `roe --json` names them, and summaries of other output) or its `error`.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from egglog import bindings

TOKENS = re.compile(r'"(?:\\.|[^"\\])*"|;.*|[()]|[^\s();]+')
NESTING = {"(": 1, ")": -1}
SHORT_COMMAND = 500  # Tokens that the parser of the package reads quickly.
EXTENDED_SCHEDULES = {"let-scheduler", "run-with", "eval", "print-size", "extract", "keep-best"}
NOWHERE = bindings.RustSpan(__file__, 0, 0)
Schedule: TypeAlias = bindings.Run | bindings.Saturate | bindings.Repeat


def commands_in(path: Path) -> Iterator[list[str]]:
    """Yield the tokens of each top-level command, with includes expanded."""
    tokens: list[str] = []
    depth = 0
    for token in TOKENS.findall(path.read_text(encoding="utf-8")):
        if token.startswith(";"):
            continue
        tokens.append(token)
        depth += NESTING.get(token, 0)
        if depth == 0:
            if tokens[1:2] == ["include"]:
                yield from commands_in(Path(json.loads(tokens[2])))
            else:
                yield tokens
            tokens = []


def items_of(tokens: list[str]) -> list[list[str]]:
    """Split the tokens of one list into the tokens of each item."""
    items: list[list[str]] = []
    depth = 0
    for token in tokens[1:-1]:
        if depth == 0:
            items.append([])
        items[-1].append(token)
        depth += NESTING.get(token, 0)
    return items


def core_schedule(graph: bindings.EGraph, tokens: list[str]) -> Schedule:
    if len(tokens) == 1:
        return bindings.Run(NOWHERE, bindings.RunConfig(tokens[0], None))
    [head], *rest = items_of(tokens)
    if head == "run":
        name = tokens[2] if rest and tokens[2] != ":until" else ""
        facts = " ".join(tokens[4 if name else 3 : -1])
        until = graph.parse_program(f"(check {facts})")[0].facts if facts else None
        return bindings.Run(NOWHERE, bindings.RunConfig(name, until))
    passes = int(rest.pop(0)[0]) if head == "repeat" else 1
    body = bindings.Sequence(NOWHERE, [core_schedule(graph, item) for item in rest])
    if head == "saturate":
        return bindings.Saturate(NOWHERE, body)
    return bindings.Repeat(NOWHERE, passes, body)


def command_for(
    graph: bindings.EGraph, tokens: list[str], scratch: Path, has_dynamic_costs: bool
) -> bindings.RunSchedule | bindings.Extract | bindings.Include:
    # The package swaps in a run-schedule whose `repeat` never ends early, which would slow egglog.
    if tokens[1:2] == ["run-schedule"] and EXTENDED_SCHEDULES.isdisjoint(tokens):
        return bindings.RunSchedule(core_schedule(graph, tokens))
    # It also swaps in a slower extract, which only `set-cost` needs.
    if tokens[1:2] == ["extract"] and not has_dynamic_costs and len(tokens) < SHORT_COMMAND:
        arguments = graph.parse_program(" ".join(tokens))[0].args
        variants = arguments[1] if arguments[1:] else bindings.Lit(NOWHERE, bindings.Int(0))
        return bindings.Extract(NOWHERE, arguments[0], variants)
    # Its parser copies the whole input into every node, and an included file is checked whole
    # before any of it runs. So each command is included from a file of its own.
    scratch.write_text(" ".join(tokens), encoding="utf-8")
    return bindings.Include(NOWHERE, str(scratch))


def summary_of(text: str) -> dict[str, Any]:
    """The figures of `print-table-stats`, or how many variants `multi-extract` gives of each."""
    if "(columns" in text:
        figures = re.findall(r"\((?:size|\d+ [^\s(]+|min|p25|median|mean|p75|max) ([\d.]+)\)", text)
        return {"figures": [float(figure) for figure in figures]}
    lists = re.findall(r"^   \(\n(.*?)^   \)$", text, re.M | re.S)
    return {"variant_counts": [lines.count("\n") for lines in lists]}


def run_file(graph: bindings.EGraph, path: Path, scratch: Path) -> dict[str, Any]:
    results: list[dict[str, Any]] = []
    seconds = 0.0
    has_dynamic_costs = False
    for tokens in commands_in(path):
        has_dynamic_costs |= tokens[1] == "with-dynamic-cost" or "cost_table_" in "".join(
            tokens[2:3]
        )
        command = command_for(graph, tokens, scratch, has_dynamic_costs)
        start = time.perf_counter()
        try:
            outputs = graph.run_program(command)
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
            elif isinstance(output, bindings.UserDefinedOutput):
                results.append(summary_of(str(output)))
    return {"seconds": seconds, "results": results}


def answer_lines() -> None:
    """The first line declares. Each other is a command: print its output, or null if it fails."""
    declarations = sys.stdin.readline()
    graph = None
    for line in sys.stdin:
        if graph is None:
            graph = bindings.EGraph()
            for command in graph.parse_program(declarations):
                graph.run_program(command)
        try:
            print(json.dumps("".join(map(str, graph.run_program(*graph.parse_program(line))))))
        except KeyboardInterrupt:
            raise
        except BaseException:  # A panic may leave the graph broken.
            graph = None
            print("null")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--lines", action="store_true", help=answer_lines.__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--no-decomp", action="store_true", help="plan without tree decomposition")
    args = parser.parse_args()
    if args.lines:
        answer_lines()
    memory = Path("/dev/shm")
    with tempfile.TemporaryDirectory(dir=memory if memory.is_dir() else None) as folder:
        for file in args.files:
            graph = bindings.EGraph(num_threads=args.threads, no_decomp=args.no_decomp)
            print(json.dumps(run_file(graph, file, Path(folder, "command.egg"))), flush=True)


if __name__ == "__main__":
    main()
