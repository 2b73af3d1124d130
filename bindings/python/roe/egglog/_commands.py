"""Runs egglog's commands on roe, and gives egglog's outputs."""

from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from egglog import bindings

from .. import _patterns
from .._errors import Error
from .._native import Engine, Term
from ._command_text import text_of
from ._reports import Iteration, run_report
from ._values import add_to_dag

_GREEDY = [":extractor", "greedy-dag"]
_FAILURES_OF_A_RUN = ("check failed", "panic", "no term to extract", "expected this", "no `push`")


@dataclass(frozen=True)
class PrintFunctionOutput:
    function: Any
    termdag: bindings.TermDag
    terms: list[tuple[int, int]]
    mode: object


@dataclass(frozen=True)
class UserDefinedOutput:
    """What `multi-extract` gives. It stands for each of egglog's three layers."""

    termdag: bindings.TermDag
    terms: list[list[int]]

    @property
    def output(self) -> "UserDefinedOutput":
        return self

    def as_multi_extract(self) -> "UserDefinedOutput":
        return self


MultiExtractOutput = UserDefinedOutput


def _place_of(command: object) -> str:
    """Where a command that was parsed is in its own text."""
    for part in ("action", "rule", "rewrite", "schedule"):
        command = getattr(command, part, command)
    span = getattr(command, "span", None)
    if not isinstance(span, bindings.EgglogSpan):
        return ""
    before = span.file.contents.encode()[: span.i].decode().split("\n")
    return f"In {len(before)}:{len(before[-1]) + 1} of {span.file.name or 'the program'}:\n"


def as_egglog_error(error: Error, command: object = None) -> Exception:
    """egglog's Python tells a failed check by its words, and wraps replayable errors in `fail`."""
    message = _place_of(command) + str(error)
    if error.cause.startswith("check failed"):
        message = f"Check failed: \n{message}"
    is_replayable = isinstance(command, bindings.RunSchedule | bindings.UserDefined) or any(
        words in error.cause for words in _FAILURES_OF_A_RUN
    )
    return bindings.EggSmolError(message, is_replayable)  # type: ignore[no-any-return]


@dataclass
class Commands:
    engine: Engine
    seminaive: bool
    fact_directory: Path
    threads: int
    iterations: list[Iteration] = field(default_factory=list)

    def run(self, command: object) -> list[Any]:
        """Its outputs."""
        match command:
            case bindings.RunSchedule() | bindings.UserDefined(name="run-schedule"):
                iterations, reasons = self._execute(command)
                is_settled = not iterations or all(reason == "saturated" for reason in reasons)
                return [bindings.RunScheduleOutput(run_report(iterations, is_settled))]
            case bindings.Extract():
                return [self._extract([str(command.expr), str(command.variants)])]
            case bindings.UserDefined(name="extract"):
                return [self._extract(list(map(str, command.args)))]
            case bindings.UserDefined(name="multi-extract"):
                return [self._multi_extract(list(map(str, command.args)))]
            case bindings.PrintSize():
                return [self._sizes(command.name)]
            case bindings.PrintFunction(filename=None):
                return [self._function(command)]
            case bindings.PrintOverallStatistics(file=None):
                return [bindings.OverallStatistics(run_report(self.iterations, True))]
            case bindings.Prove() | bindings.ProveExists():
                raise NotImplementedError("roe gives egglog's Python no proofs")
            case bindings.UserDefined(name="print-table-stats"):
                raise NotImplementedError("roe gives egglog's Python no table statistics")
        self._execute(command)
        return []

    def best(self, value: _patterns.Value, is_greedy: bool = False) -> tuple[_patterns.Value, int]:
        method = {"extraction": "greedy" if is_greedy else "tree"}
        terms, cost, _ = self.engine.extract([value], method)
        return terms[0], min(int(cost), 2**64 - 1)

    def _execute(self, command: object) -> tuple[list[Iteration], list[str]]:
        text = text_of(command, self.seminaive, self.fact_directory)
        logged = self.engine.execute_logged(text, {"row_limit": None, "threads": self.threads})
        self.iterations += logged[0]
        return logged

    def _count(self, expression: str) -> int:
        count = self.engine.evaluate(expression)
        if type(count) is not int or count < 0:
            raise Error(f"the number of variants must be an i64 of 0 or more, not {expression}")
        return count

    def _variants(self, value: _patterns.Value, count: int, is_greedy: bool) -> list[Any]:
        if not (is_greedy and isinstance(value, Term) and value.kind == "class"):
            return [terms[0] for terms, *_ in self.engine.variants(value, count, {})]
        # Each keeps its top node, and gets the greedy terms of that node's arguments.
        found = []
        for (top, *_), tree_cost, _ in self.engine.variants(value, count + 16, {}):
            assert isinstance(top, Term)
            own_cost = tree_cost - self.engine.extract(top.args, {})[1]
            arguments, cost, _ = self.engine.extract(top.args, {"extraction": "greedy"})
            found.append((own_cost + cost, top.op(*arguments)))
        return [term for _, term in sorted(found, key=lambda variant: variant[0])[:count]]

    def _extract(self, words: list[str]) -> object:
        is_greedy = words[-2:] == _GREEDY
        expression, *counts = words[:-2] if is_greedy else words
        if len(counts) > 1:
            raise Error(f"`extract` cannot take {' '.join(counts[1:])}")
        value, dag = self.engine.evaluate(expression), bindings.TermDag()
        if count := self._count(counts[0]) if counts else 0:
            terms = [add_to_dag(dag, term) for term in self._variants(value, count, is_greedy)]
            return bindings.ExtractVariants(dag, terms)
        term, cost = self.best(value, is_greedy)
        root = add_to_dag(dag, term)
        return bindings.ExtractBest(dag, cost, root)

    def _multi_extract(self, words: list[str]) -> UserDefinedOutput:
        is_greedy = words[-2:] == _GREEDY
        counted, *expressions = words[:-2] if is_greedy else words
        count, dag = self._count(counted), bindings.TermDag()
        values = [self.engine.evaluate(word) for word in expressions if word != ":dag"]
        lists = [self._variants(value, count, is_greedy) for value in values]
        return UserDefinedOutput(dag, [[add_to_dag(dag, t) for t in terms] for terms in lists])

    def _sizes(self, name: str | None) -> object:
        tables = self.engine.tables()
        if name is None:
            sizes = [(op.name, rows) for op, _, is_hidden, *_, rows in tables if not is_hidden]
            return bindings.PrintAllFunctionsSize(sorted(sizes))
        wanted = self.engine.op(name)
        for op, *_, rows in tables:
            if op == wanted:
                return bindings.PrintFunctionSize(rows)
        raise Error(f"`{name}` is a primitive, which has no rows")

    def _function(self, command: bindings.PrintFunction) -> PrintFunctionOutput:
        dag, terms = bindings.TermDag(), []
        for node, value, _ in self.engine.rows(self.engine.op(command.name))[: command.length]:
            call = node.op(*self.engine.extract(node.args, {})[0])
            terms.append((add_to_dag(dag, call), add_to_dag(dag, self.best(value)[0])))
        return PrintFunctionOutput(SimpleNamespace(name=command.name), dag, terms, command.mode)
