"""Seeded programs of `arith` with loops, branches and memory. None prints poison or can trap."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
TOTAL = ["addi", "subi", "muli", "andi", "ori", "xori"] * 3 + ["minsi", "maxsi", "minui", "maxui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui"]
FAMILIES = [
    ["addi", "subi"],
    ["addi", "subi", "muli"],
    ["andi", "ori", "xori"],
    ["addi", "subi", "andi", "ori", "xori"],
    ["minsi", "maxsi", "minui"],
]
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
CELLS = 8


def edge_value(draw: random.Random, width: int) -> int:
    half = 1 << (width - 1)
    power = 1 << draw.randrange(width)
    small = draw.randint(-4, 12)
    choices = [0, 1, -1, half - 1, -half, 1 - half, power, power - 1, -power, small, small, small]
    return (draw.choice([*choices, draw.getrandbits(width)]) + half) % (2 * half) - half


class Writer:
    """Writes one function. Its integers are mostly of one type, so that they meet."""

    def __init__(self, draw: random.Random, has_algebra: bool = False) -> None:
        self.has_algebra = has_algebra
        self.draw, self.lines, self.numbers = draw, list[str](), count()
        self.type = draw.choice(["i8", "i16", "i32", "i32", "i64", "i64", "index"])
        self.scope = [(f"%a{i}", self.type) for i in range(3)]
        self.unused: list[tuple[str, str]] = []
        self.depth = 0

    def emit(self, text: str) -> str:
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return name

    def offer(self, name: str, kind: str) -> None:
        self.scope.append((name, kind))
        self.unused.append((name, kind))

    def constant(self, value: int, kind: str) -> str:
        return self.emit(f"arith.constant {value} : {kind}")

    def op(self, name: str, a: str, b: str, kind: str, flags: str = "") -> str:
        return self.emit(f"arith.{name} {a}, {b} {flags and f'overflow<{flags}>'} : {kind}")

    def cast(self, value: str, source: str, target: str) -> str:
        if source == target:
            return value
        if "index" in (source, target):
            name = self.draw.choice(["index_cast", "index_castui"])
        elif WIDTHS[target] < WIDTHS[source]:
            name = "trunci"
        else:
            name = self.draw.choice(["extsi", "extui"])
        return self.emit(f"arith.{name} {value} : {source} to {target}")

    def value(self, kind: str) -> str:
        """Mostly a recent one."""
        fitting = [entry for entry in self.scope if entry[1] == kind] or self.scope
        entry = self.draw.choice(fitting[-3:] if self.draw.random() < 0.6 else fitting)
        self.unused = [other for other in self.unused if other != entry]
        return self.cast(*entry, kind)

    def operand(self, kind: str) -> str:
        is_constant = self.draw.random() < 0.35
        return (
            self.constant(edge_value(self.draw, WIDTHS[kind]), kind)
            if is_constant
            else self.value(kind)
        )

    def below(self, bound: int, kind: str) -> str:
        return self.op("andi", self.value(kind), self.constant(bound - 1, kind), kind)

    def test(self) -> str:
        a, b = self.value(self.type), self.operand(self.type)
        return self.emit(f"arith.cmpi {self.draw.choice(PREDICATES)}, {a}, {b} : {self.type}")

    def print(self, value: str, kind: str) -> None:
        self.lines.append(f"func.call @show({self.cast(value, kind, 'i64')}) : (i64) -> ()")

    @contextmanager
    def block(self) -> Iterator[None]:
        """Prints each value that nothing in the block has used, so that little is dead."""
        outer = list(self.scope)
        visible = set(outer)
        self.depth += 1
        yield
        for entry in self.unused:
            if entry not in visible:
                self.print(*entry)
        self.scope, self.unused = outer, [entry for entry in self.unused if entry in visible]
        self.depth -= 1

    def statements(self, most: int) -> None:
        simple: list[Callable[[str], str]] = [
            *[self.total] * 14,
            *[self.shift, self.division, self.selection] * 2,
            *(self.flagged, self.poison_not_chosen, self.conversion, self.memory),
            *[self.algebra] * (12 * self.has_algebra),
        ]
        nested = [self.loop, self.branch, self.guarded_division] * (self.depth < 3)
        for _ in range(most):
            is_usual = self.draw.random() < 0.9
            kind = self.type if is_usual else self.draw.choice(list(WIDTHS)[1:])
            step = self.draw.choice(nested if nested and self.draw.random() < 0.06 else simple)
            self.offer(step(kind), kind)

    def total(self, kind: str) -> str:
        return self.op(self.draw.choice(TOTAL), self.value(kind), self.operand(kind), kind)

    def algebra(self, kind: str) -> str:
        """A tree of few kinds of op over few values, in which much cancels or repeats."""
        leaves = [self.value(kind), self.value(kind), self.value(kind), self.operand(kind)]
        names = self.draw.choice(FAMILIES)
        parts = self.draw.choices(leaves, k=self.draw.randint(3, 10))
        while len(parts) > 1:
            at = self.draw.randrange(len(parts) - 1)
            parts[at] = self.op(self.draw.choice(names), parts[at], parts.pop(at + 1), kind)
            if self.draw.random() < 0.15:
                self.offer(parts[at], kind)
        return parts[0]

    def shift(self, kind: str) -> str:
        width = WIDTHS[kind]
        is_constant = self.draw.random() < 0.8
        by = (
            self.constant(self.draw.randrange(width), kind)
            if is_constant
            else self.below(width, kind)
        )
        return self.op(self.draw.choice(["shli", "shrui", "shrsi"]), self.value(kind), by, kind)

    def division(self, kind: str) -> str:
        name = self.draw.choice([*DIVISIONS, *DIVISIONS, "floordivsi", "ceildivui"])
        if self.draw.random() < 0.2:
            by = self.op("ori", self.below(64, kind), self.constant(1, kind), kind)
        else:
            by = self.constant(self.draw.choice([1, 2, 3, 4, 7, 8, 12, 16, 64, -2, -3]), kind)
        return self.op(name, self.value(kind), by, kind)

    def selection(self, kind: str) -> str:
        condition = self.test()
        if self.draw.random() < 0.3:
            name = self.draw.choice(["andi", "ori", "xori"])
            condition = self.op(name, condition, self.test(), "i1")
        a, b = self.operand(kind), self.operand(kind)
        return self.emit(f"arith.select {condition}, {a}, {b} : {kind}")

    def flagged(self, kind: str) -> str:
        flags = self.draw.choice(["nsw", "nuw", "nsw, nuw"])
        scale = self.constant(self.draw.choice([2, 3, 4, 8, 12]), kind)
        product = self.op("muli", self.below(8, kind), scale, kind, flags)
        digits = self.op("addi", product, self.below(4, kind), kind, flags)
        return self.op(self.draw.choice(DIVISIONS), digits, scale, kind)

    def poison_not_chosen(self, kind: str) -> str:
        """The same quotient with a flag and without. The first is chosen only if it cannot wrap."""
        x, four = self.value(kind), self.constant(4, kind)
        with_flag, without = (
            self.op("divsi", self.op("muli", x, four, kind, flags), four, kind)
            for flags in ("nsw", "")
        )
        is_small = self.emit(f"arith.cmpi ult, {x}, {four} : {kind}")
        return self.emit(f"arith.select {is_small}, {with_flag}, {without} : {kind}")

    def conversion(self, kind: str) -> str:
        through = self.draw.choice(list(WIDTHS))
        return self.cast(self.cast(self.value(kind), kind, through), through, kind)

    def memory(self, kind: str) -> str:
        place = f"%memory[{self.below(CELLS, 'index')}] : memref<{CELLS}x{self.type}>"
        loaded = self.emit(f"memref.load {place}")
        self.lines.append(f"memref.store {self.value(self.type)}, {place}")
        return self.cast(loaded, self.type, kind)

    def region(self, kind: str, *arguments: tuple[str, str]) -> None:
        with self.block():
            self.scope += arguments
            self.statements(self.draw.randint(2, 7))
            result = self.value(kind)
        self.lines.append(f"scf.yield {result} : {kind} }}")

    def loop(self, kind: str) -> str:
        start, step = self.draw.choice([0, 0, 0, 2, -4]), self.draw.choice([1, 1, 2, 3, 4])
        is_constant = self.draw.random() < 0.7
        end = (
            self.constant(self.draw.randint(0, 9), "index")
            if is_constant
            else self.below(8, "index")
        )
        bounds = f"{self.constant(start, 'index')} to {end} step {self.constant(step, 'index')}"
        i, carried, first = f"%i{next(self.numbers)}", f"%c{next(self.numbers)}", self.value(kind)
        result = self.emit(f"scf.for {i} = {bounds} iter_args({carried} = {first}) -> {kind} {{")
        self.region(
            kind, (carried, kind), (i, "index"), (self.cast(i, "index", self.type), self.type)
        )
        return result

    def branch(self, kind: str) -> str:
        result = self.emit(f"scf.if {self.test()} -> {kind} {{")
        self.region(kind)
        self.lines.append("else {")
        self.region(kind)
        return result

    def guarded_division(self, kind: str) -> str:
        a, b, zero = self.value(kind), self.value(kind), self.constant(0, kind)
        is_safe = self.emit(f"arith.cmpi sgt, {b}, {zero} : {kind}")
        result = self.emit(f"scf.if {is_safe} -> {kind} {{")
        quotient = self.op(self.draw.choice(DIVISIONS), a, b, kind)
        rest = self.op(self.draw.choice(TOTAL), quotient, self.operand(kind), kind)
        self.lines.append(f"scf.yield {rest} : {kind} }} else {{ scf.yield {a} : {kind} }}")
        return result


def random_function(name: str, writer: Writer, statements: int) -> str:
    with writer.block():
        writer.statements(statements)
    kind = writer.type
    parameters = f"%a0: {kind}, %a1: {kind}, %a2: {kind}, %memory: memref<{CELLS}x{kind}>"
    return "\n".join([f"func.func @{name}({parameters}) {{", *writer.lines, "return }\n"])


PRINTING = """
func.func private @printI64(i64)
func.func private @printNewline()
func.func @show(%x: i64) {
  func.call @printI64(%x) : (i64) -> ()
  func.call @printNewline() : () -> ()
  return
}
"""


def random_program(
    seed: int, functions: int, statements: int = 30, calls: int = 6, has_algebra: bool = False
) -> str:
    """Its `main` calls each function with edge values."""
    draw = random.Random(seed)
    texts, main = [], Writer(draw)
    for number in range(functions):
        writer = Writer(draw, has_algebra)
        texts.append(random_function(f"f{number}", writer, statements))
        kind = writer.type
        if calls == 0:
            continue
        cells = f"memref<{CELLS}x{kind}>"
        memory = main.emit(f"memref.alloca() : {cells}")
        for cell in range(CELLS):
            value = main.constant(edge_value(draw, WIDTHS[kind]), kind)
            main.lines.append(
                f"memref.store {value}, {memory}[{main.constant(cell, 'index')}] : {cells}"
            )
        for _ in range(calls):
            given = [main.constant(edge_value(draw, WIDTHS[kind]), kind) for _ in range(3)]
            signature = f"({kind}, {kind}, {kind}, {cells}) -> ()"
            main.lines.append(f"func.call @f{number}({', '.join(given)}, {memory}) : {signature}")
    return "".join([PRINTING, *texts, "\n".join(["func.func @main() {", *main.lines, "return }"])])
