#!/usr/bin/env python3
"""Put seeded slips into passing programs, and count how often `why-not` points at the slip.

A slip counts if it stops a rule that used to fire, and a `check` then fails. The answer is right if
what it underlines overlaps the changed text and stays within the call that holds the change.
"""

import argparse
import collections
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

OPPOSITES = {"<": ">=", ">": "<=", "<=": ">", ">=": "<", "!=": "="}
MOST_OF_A_KIND_IN_A_PROGRAM = 10
TRIES_OF_A_KIND_IN_A_PROGRAM = 40
LARGEST_PROGRAM = 30_000


@dataclass
class Form:
    start: int
    end: int = 0
    word: str = ""
    items: list["Form"] = field(default_factory=list)

    @property
    def head(self) -> str:
        return self.items[0].word if self.items else ""

    def within(self) -> Iterator["Form"]:
        yield self
        for item in self.items:
            yield from item.within()

    def option(self, name: str) -> "Form | None":
        pairs = zip(self.items, self.items[1:], strict=False)
        return next((value for key, value in pairs if key.word == name), None)


@dataclass
class Slip:
    kind: str
    rule: Form
    call: Form
    start: int
    end: int
    text: str


def read(text: str) -> list[Form]:
    open_forms = [Form(0)]
    for token in re.finditer(r';.*|"(?:\\.|[^"\\])*"|[()]|[^\s();]+', text):
        if token[0] == ")":
            open_forms.pop().end = token.end()
        elif token[0] == "(":
            open_forms[-1].items.append(Form(token.start()))
            open_forms.append(open_forms[-1].items[-1])
        elif not token[0].startswith(";"):
            open_forms[-1].items.append(Form(token.start(), token.end(), token[0]))
    return open_forms[0].items


def signatures(commands: list[Form]) -> dict[str, list[str]]:
    """The sorts of each constructor and relation."""
    found = {}
    for command in commands:
        if command.head == "datatype":
            for variant in filter(lambda form: form.items, command.items[2:]):
                words = [form.word for form in variant.items[1:]]
                sorts = words[: words.index(":cost")] if ":cost" in words else words
                found[variant.head] = [*sorts, command.items[1].word]
        elif command.head in ("constructor", "relation"):
            sorts = [form.word for form in command.items[2].items + command.items[3:4]]
            found[command.items[1].word] = sorts
    return found


def slips_in_call(text: str, rule: Form, call: Form, sorts: dict[str, list[str]]) -> Iterator[Slip]:
    head, *arguments = call.items
    if head.word in OPPOSITES:
        yield Slip("inverted guard", rule, call, head.start, head.end, OPPOSITES[head.word])
    if head.word not in sorts:
        return
    for other in sorts:
        if other != head.word and sorts[other] == sorts[head.word]:
            yield Slip("wrong constructor", rule, call, head.start, head.end, other)
    for a, b in zip(arguments, arguments[1:], strict=False):
        swapped = text[b.start : b.end] + text[a.end : b.start] + text[a.start : a.end]
        yield Slip("swapped arguments", rule, call, a.start, b.end, swapped)
    for one in arguments:
        if re.fullmatch(r'-?\d+|".*"', one.word):
            wrong = one.word[:-1] + 'x"' if one.word.endswith('"') else str(int(one.word) + 7)
            yield Slip("wrong literal", rule, call, one.start, one.end, wrong)


def slips_in(text: str) -> Iterator[Slip]:
    commands = read(text)
    sorts = signatures(commands)
    for rule in filter(lambda form: form.head in ("rule", "rewrite"), commands):
        for side in filter(None, (rule.items[1], rule.option(":when"))):
            for call in filter(lambda form: form.head, side.within()):
                yield from slips_in_call(text, rule, call, sorts)
        if ruleset := rule.option(":ruleset"):
            yield Slip("wrong ruleset", rule, rule, ruleset.start, ruleset.end, "idle")
        else:
            yield Slip("wrong ruleset", rule, rule, rule.end - 1, rule.end - 1, " :ruleset idle")


class Trials:
    def __init__(self, roe: Path, folder: Path) -> None:
        self.roe, self.folder = roe, folder

    def run(self, text: str, *flags: str) -> subprocess.CompletedProcess[str]:
        (self.folder / "p.egg").write_text(text)
        words = [str(self.roe), "run", "p.egg", "--row-limit", "50000", "--time-limit", "5", *flags]
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)

    def report(self, text: str) -> tuple[str, dict[int, Any]]:
        """The messages, or nothing if it passes; and the rules by their offsets."""
        done = self.run(text, "--report", "r.json")
        rules = json.loads((self.folder / "r.json").read_text())["rules"]
        failure = done.stderr if done.returncode != 0 else ""
        return failure, {offset_of(text, rule["place"]): rule for rule in rules if rule["place"]}

    def judge(self, original: str, slip: Slip) -> bool | None:
        """Whether the answer is right, or None if the slip does not count."""
        text = original[: slip.start] + slip.text + original[slip.end :]
        failure, rules = self.report(text)
        failed = re.search(r"p\.egg:(\d+):(\d+): error: check failed", failure)
        rule = rules.get(slip.rule.start)
        if not failed or not rule or rule["matches"] != 0:
            return None
        check = offset_of(text, {"line": int(failed[1]), "column": int(failed[2])})
        done = self.run(f"{text[:check]}(why-not {json.dumps(rule['name'])})", "--json")
        answer = json.loads(done.stdout.splitlines()[-1]) if done.returncode in (0, 3) else None
        if answer:
            start = offset_of(text, answer["place"])
            end = start + len(answer["part"])
            grown = len(text) - len(original)
            overlaps = start < slip.start + len(slip.text) and end > slip.start
            if overlaps and slip.call.start <= start and end <= slip.call.end + grown:
                return True
        changed = text[slip.call.start : slip.call.end + len(text) - len(original)]
        print(f"missed: {slip.kind} in {changed[:100]!r}: {answer['cause'] if answer else done}")
        return False


def offset_of(text: str, place: dict[str, int]) -> int:
    lines = text.split("\n")[: place["line"] - 1]
    return sum(len(line) + 1 for line in lines) + place["column"] - 1


def verdicts(trials: Trials, program: Path, draw: random.Random) -> Iterator[tuple[str, bool]]:
    text = "(ruleset idle)\n" + program.read_text().replace("\t", " ")
    if "(check" not in text or re.search(r"\((include|input|output) |:file", text):
        return
    failure, rules = trials.report(text)
    by_kind = collections.defaultdict(list)
    for slip in () if failure else slips_in(text):
        if slip.rule.start in rules and rules[slip.rule.start]["matches"] != 0:
            by_kind[slip.kind].append(slip)
    for kind, slips in by_kind.items():
        left = 1 if kind == "wrong ruleset" else MOST_OF_A_KIND_IN_A_PROGRAM
        for slip in draw.sample(slips, min(len(slips), TRIES_OF_A_KIND_IN_A_PROGRAM)):
            if left != 0 and (is_right := trials.judge(text, slip)) is not None:
                left -= 1
                yield kind, is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roe", type=Path)
    parser.add_argument("folder", type=Path, help="of rule files")
    parser.add_argument("--slips", type=int, default=200)
    parser.add_argument("--least", type=float, default=0.9, help="the share that must be right")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    draw = random.Random(arguments.seed)
    programs = sorted(arguments.folder.rglob("*.egg"))
    draw.shuffle(programs)
    found: list[tuple[str, bool]] = []
    with tempfile.TemporaryDirectory() as scratch:
        trials = Trials(arguments.roe.resolve(), Path(scratch))
        for program in programs:
            if len(found) < arguments.slips and program.stat().st_size <= LARGEST_PROGRAM:
                found += verdicts(trials, program, draw)
    counts = collections.Counter(found[: arguments.slips])
    for kind in sorted({kind for kind, _ in counts}):
        print(f"{kind}: {counts[kind, True]} of {counts[kind, True] + counts[kind, False]}")
    right = sum(count for (_, is_right), count in counts.items() if is_right)
    print(f"why-not points at {right} of {counts.total()} slips")
    return 0 if right >= arguments.least * arguments.slips else 1


if __name__ == "__main__":
    sys.exit(main())
