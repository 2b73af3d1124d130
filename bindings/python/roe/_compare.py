"""`roe compare`, a run at a time, so that an executor can share the runs out."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import astuple, dataclass, fields
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import NamedTuple

from . import _html, _native
from ._errors import Error
from ._sweeps import sweep

_COMMAND = Path(_native.__file__).parent / "bin" / "roe"


@dataclass(frozen=True)
class Trial:
    """One run of a comparison, with the fields of `roe compare --format json`."""

    input: str
    rules: str | None
    setting: str | None
    without: str | None
    cost: int | None
    costs: list[int]
    rows: int
    matches: int
    seconds: float
    stop_reason: str
    verdict: str | None
    error: str | None
    answer: str | None


class Comparison(list[Trial]):
    """The trials, in the order of their inputs, rules and settings."""

    def _repr_html_(self) -> str:
        return _html.table([field.name for field in fields(Trial)], map(astuple, self))


class _File(NamedTuple):
    name: str
    contents: bytes


def compare(
    inputs: Iterable[str | PathLike[str]],
    *,
    rules: Iterable[str | PathLike[str]] = (),
    settings: Iterable[str] = (),
    ablate: bool = False,
    executor: Executor | None = None,
) -> Comparison:
    """Runs each input after each rule file under each setting, such as "--row-limit 1000".

    With `ablate`, it also leaves out each rule in turn. A run that fails has an `error`. The files
    travel to the executor's workers, but those that they include or read do not.
    """
    if any(isinstance(given, str | PathLike) for given in (inputs, rules, settings)):
        raise TypeError("inputs, rules and settings are lists")
    rule_files = [[file] for file in _read(rules)] or [[]]
    choices = list(settings) or [""]
    jobs = [
        ([*before, file], setting)
        for file in _read(inputs)
        for before in rule_files
        for setting in choices
    ]
    return Comparison(sweep(partial(_run_jobs, ablate), jobs, 1, executor))


def _read(paths: Iterable[str | PathLike[str]]) -> list[_File]:
    return [_File(fspath(path), Path(path).read_bytes()) for path in paths]


def _run_jobs(ablate: bool, jobs: Sequence[tuple[list[_File], str]]) -> list[Trial]:
    return [trial for files, setting in jobs for trial in _run(files, setting, ablate)]


def _run(files: list[_File], setting: str, ablate: bool) -> list[Trial]:
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, str(i), Path(file.name).name) for i, file in enumerate(files)]
        for copy, file in zip(copies, files, strict=True):
            copy.parent.mkdir()
            copy.write_bytes(file.contents)
        words = [str(_COMMAND), "compare", str(copies[-1]), "--format=json"]
        words += [f"--rules={copy}" for copy in copies[:-1]]
        words += [f"--setting={setting}"] * bool(setting) + ["--ablate"] * ablate
        done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
    if not done.stdout:
        raise Error(done.stderr.strip() or f"roe compare ended with status {done.returncode}")
    printed = done.stdout
    for copy, file in zip(copies, files, strict=True):
        printed = printed.replace(_in_json(str(copy)), _in_json(file.name))
    return [Trial(**run) for run in json.loads(printed)["runs"]]


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
