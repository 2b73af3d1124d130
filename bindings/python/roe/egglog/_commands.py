"""Runs egglog's commands on roe, and gives egglog's outputs."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from egglog import bindings

from .. import _native, printed
from .._errors import Error
from .._reports import Iteration
from ._extraction import ROUNDED_FROM, Extraction
from ._reports import run_report
from ._syntax import LARGEST_INTEGER, syntax_of

_FAILURES_OF_A_RUN = ("check failed", "panic", "no term to extract", "expected this", "no `push`")


@dataclass(frozen=True)
class PrintFunctionOutput:
    function: Any
    termdag: bindings.TermDag
    terms: list[tuple[int, int]]
    mode: object


@dataclass(frozen=True)
class MultiExtractOutput:
    termdag: bindings.TermDag
    terms: list[list[int]]


@dataclass(frozen=True)
class UserDefinedCommandOutput:
    """The terms of `multi-extract`, or the text of `print-table-stats`."""

    _content: MultiExtractOutput | str

    def as_multi_extract(self) -> MultiExtractOutput | None:
        return None if isinstance(self._content, str) else self._content

    def __repr__(self) -> str:
        return str(self._content)


@dataclass(frozen=True)
class UserDefinedOutput:
    output: UserDefinedCommandOutput

    def __str__(self) -> str:
        return str(self.output)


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
    more = [is_replayable] if hasattr(bindings.EggSmolError, "replayable_by_fail") else []
    return bindings.EggSmolError(message, *more)  # type: ignore[no-any-return]


@dataclass
class Commands:
    engine: _native.Engine
    extraction: Extraction
    seminaive: bool
    fact_directory: Path
    threads: int
    iterations: list[Iteration] = field(default_factory=list)

    def run(self, command: object) -> list[Any]:
        """Its outputs."""
        # roe's own greedy extraction finds cheaper terms than programs written for egglog expect.
        options = {"threads": self.threads, "first_pass_only": True}
        commands = _native.Commands(syntax_of(command, self.seminaive))
        results = self.engine.run_commands(commands, options, None, self.fact_directory)
        self.extraction.note(command)
        iterations = [step for run in results.report.runs for step in run]
        self.iterations += iterations
        if isinstance(command, bindings.Fail):
            return []
        outputs = [self._view(output, command) for output in results.outputs]
        if results.stop_reasons:
            is_settled = not iterations or set(results.stop_reasons) == {"saturated"}
            outputs.append(bindings.RunScheduleOutput(run_report(iterations, is_settled)))
        return outputs

    def _view(self, output: printed.Output, command: object) -> object:
        dag = bindings.TermDag()
        add = partial(_native.add_to_dag, dag)
        # egglog's own output classes copy the DAG, so their terms are added first.
        match output:
            case printed.BestTerm(term, cost, lower_bound):
                as_dag = lower_bound is not None
                if cost >= (ROUNDED_FROM if as_dag else LARGEST_INTEGER):
                    cost, term = self.extraction.best_exactly(term, as_dag=as_dag)
                root = add(term)
                return bindings.ExtractBest(dag, cost, root)
            case printed.Variants(terms):
                roots = list(map(add, terms))
                return bindings.ExtractVariants(dag, roots)
            case printed.VariantLists(lists):
                multi = MultiExtractOutput(dag, [list(map(add, terms)) for terms in lists])
                return UserDefinedOutput(UserDefinedCommandOutput(multi))
            case printed.Size():
                return bindings.PrintFunctionSize(output.rows)
            case printed.Sizes():
                return bindings.PrintAllFunctionsSize(list(output.rows.items()))
            case printed.Rows(name, rows):
                pairs = [(dag.app(name, list(map(add, key))), add(value)) for key, value in rows]
                mode = getattr(command, "mode", bindings.DefaultPrintFunctionMode())
                return PrintFunctionOutput(SimpleNamespace(name=lambda: name), dag, pairs, mode)
            case printed.Record(text, {"command": "print-table-stats"}):
                return UserDefinedOutput(UserDefinedCommandOutput(text))
            case printed.Record(_, {"command": "print-stats"}):
                return bindings.OverallStatistics(run_report(self.iterations, True))
        raise NotImplementedError("roe gives egglog's Python no proofs")
