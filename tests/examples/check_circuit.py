#!/usr/bin/env python3
"""usage: check_circuit.py EXAMPLE

Runs examples/circuit on small circuits, and compares whole truth tables before and after.
"""

import random
import re
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Circuit:
    """Numbered as in a binary AIGER file."""

    inputs: int
    gates: list[tuple[int, int]] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)
    symbols: bytes = b""

    def both(self, a: int, b: int) -> int:
        self.gates.append((max(a, b), min(a, b)))
        return 2 * (self.inputs + len(self.gates))

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def differ(self, a: int, b: int) -> int:
        return self.either(self.both(a, b ^ 1), self.both(a ^ 1, b))

    def truth_tables(self) -> list[int]:
        rows = range(1 << self.inputs)
        values = [0] + [sum(1 << r for r in rows if r >> i & 1) for i in range(self.inputs)]

        def value(literal: int) -> int:
            return values[literal // 2] ^ (literal % 2 * ((1 << len(rows)) - 1))

        for a, b in self.gates:
            values.append(value(a) & value(b))
        return [value(output) for output in self.outputs]

    def header(self, magic: str, largest: int) -> str:
        return f"{magic} {largest} {self.inputs} 0 {len(self.outputs)} {len(self.gates)}"

    def binary(self) -> bytes:
        lines = [self.header("aig", self.inputs + len(self.gates)), *map(str, self.outputs), ""]
        data = bytearray("\n".join(lines).encode())
        for variable, (a, b) in enumerate(self.gates, self.inputs + 1):
            for distance in (2 * variable - a, a - b):
                while distance >= 128:
                    data.append(distance & 127 | 128)
                    distance >>= 7
                data.append(distance)
        return bytes(data) + self.symbols

    def ascii(self) -> bytes:
        """With the variables renumbered at random, with gaps, and the last gate first."""
        count = self.inputs + len(self.gates)
        names = [0, *random.Random(1).sample(range(1, 2 * count + 1), count)]
        rows: list[tuple[int, ...]] = [(2 * i + 2,) for i in range(self.inputs)]
        rows += [(output,) for output in self.outputs]
        rows += reversed([(2 * v, *gate) for v, gate in enumerate(self.gates, self.inputs + 1)])
        lines = [" ".join(str(2 * names[x // 2] + x % 2) for x in row) for row in rows]
        return "\n".join([self.header("aag", 2 * count), *lines, ""]).encode() + self.symbols


def parse(data: bytes) -> Circuit:
    header, data = data.split(b"\n", 1)
    magic, *counts = header.split()
    largest, inputs, latches, outputs, gates = map(int, counts)
    assert (largest, latches) == (inputs + gates, 0), header
    circuit = Circuit(inputs)
    if magic == b"aag":
        *lines, circuit.symbols = data.split(b"\n", inputs + outputs + gates)
        assert [int(line) for line in lines[:inputs]] == list(range(2, 2 * inputs + 1, 2))
        circuit.outputs = [int(line) for line in lines[inputs : inputs + outputs]]
        for line in lines[inputs + outputs :]:
            gate, a, b = map(int, line.split())
            assert circuit.both(a, b) == gate, line
        return circuit

    *lines, data = data.split(b"\n", outputs)
    circuit.outputs = [int(line) for line in lines]
    stream = iter(data)

    def distance() -> int:
        byte = next(stream)
        return byte if byte < 128 else byte - 128 + 128 * distance()

    for variable in range(inputs + 1, largest + 1):
        a = 2 * variable - distance()
        circuit.both(a, a - distance())
    circuit.symbols = bytes(stream)
    return circuit


def random_circuit(seed: int, steps: int) -> Circuit:
    chance = random.Random(seed)
    circuit = Circuit(8)
    made = list(range(2, 18, 2))
    for _ in range(steps):
        a, b, c = (x ^ chance.getrandbits(1) for x in chance.sample(made[-12:], 3))
        if chance.random() < 0.2:
            made.append(circuit.either(circuit.both(a, b), circuit.both(a ^ 1, c)))
        else:
            made.append(chance.choice([circuit.both, circuit.either, circuit.differ])(a, b))
    circuit.outputs = [x ^ chance.getrandbits(1) for x in made[8::4]]
    return circuit


def factorable() -> Circuit:
    """ab + ac + ad, which takes 5 gates as written and 3 as a(b + c + d)."""
    circuit = Circuit(4, symbols="i0 a\ni3 größe [3]\no0 sum of products\n".encode())
    ab, ac, ad = (circuit.both(2, x) for x in (4, 6, 8))
    circuit.outputs = [circuit.either(circuit.either(ab, ac), ad)]
    return circuit


MALFORMED = [
    (b"", ":1: error: the file ends before the header"),
    (b"module top;\n", ":1: error: not an AIGER file"),
    ("aag 0 0 0 0 0\n".encode("utf-16"), ":1: error: the file is in UTF-16"),
    (b"aag 1 1 0 1 0\r2\r2\r", ":1: error: lines end in a carriage return alone"),
    (b"aig 1 1 0 1 0\r\n2\r\n", ":1: error: a binary file has CRLF"),
    (b"aag 1 1 0 1\n", ":1: error: the header needs the counts"),
    (b"aag 1 -1 0 0 0\n", ":1: error: expected a number for the header, but found `-1`"),
    (b"aag 99999999999 0 0 0 0\n", ":1: error: `99999999999` is too large"),
    (b"aag 4000000000 0 0 0 0\n", ":1: error: the header has more variables than the limit"),
    (b"aag 1 1 0 0 1\n", ":1: error: the header's largest variable is 1, but"),
    (b"aig 3 1 0 0 1\n", ":1: error: the header's largest variable is 3, but"),
    (b"aag 1 0 1 1 0\n2 3\n2\n", ":1: error: the circuit has latches"),
    (b"aag 1 1 0 0 0 1\n2\n2\n", ":1: error: the circuit has bad-state"),
    (b"aig 1 1 0 0 0 0 1\n2\n", ":1: error: the circuit has invariant constraints"),
    (b"aig 1 1 0 0 0 0 0 1\n1\n2\n", ":1: error: the circuit has justice"),
    (b"aig 1 1 0 0 0 0 0 0 1\n2\n", ":1: error: the circuit has fairness"),
    (b"aag 1000000000 1000000000 0 0 0\n2\n", ":3: error: the file ends before input 2 of"),
    (b"aig 0 0 0 4000000000 0\n", ":2: error: the file ends before output 1 of"),
    (b"aag 1000000000 0 0 0 1000000000\n", ":2: error: the file ends before gate 1 of"),
    (b"aig 1000000000 0 0 0 1000000000\n", ": byte 32: error: the file ends in gate 1 of"),
    (b"aag 1 1 0 0 0\n3\n", ":2: error: literal 3 cannot be defined, because it is negated"),
    (b"aag 1 0 0 0 1\n0 1 1\n", ":2: error: literal 0 cannot be defined, because it is a constant"),
    (b"aag 2 1 0 0 1\n2\n2 1 1\n", ":3: error: literal 2 is defined twice, first on line 2"),
    (b"aag 2 1 0 0 1\n2\n4 2\n", ":3: error: gate 1 of 1 needs 3 literals, but this line has 2"),
    (b"aig 1 1 0 1 0\n4\n", ":2: error: literal 4 is beyond the header's largest variable"),
    (b"aag 2 1 0 1 0\n2\n5\n", ":3: error: literal 5 is undefined"),
    (b"aag 3 1 0 1 1\n2\n4\n4 2 6\n", ":4: error: literal 6 is undefined"),
    (b"aag 3 1 0 0 2\n2\n4 2 6\n6 5 2\n", ":4: error: literal 5 depends on itself"),
    (b"aig 2 1 0 1 1\n4\n\x00\x02", ": byte 16: error: gate 1 of 1 is its own operand"),
    (b"aig 2 1 0 1 1\n4\n\x02\x03", ": byte 17: error: gate 1 of 1 has an operand below"),
    (b"aig 2 1 0 1 1\n4\n\x02\x80", ": byte 18: error: the file ends in gate 1 of 1"),
    (b"aig 2 1 0 1 1\n4\n" + b"\x80" * 20, ": byte 16: error: gate 1 of 1 has a number of more"),
    (b"aag 2 1 0 0 0\n2\n4 2 2\n", ":3: error: after the header's count of gates, 0, expected"),
    (b"aag 1 1 0 0 0\n2\ni1 b\n", ":3: error: symbol `i1` names an input that"),
]


class CircuitTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.printed = ""

    def call(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = [str(Path(sys.argv[1]).resolve()), "--backend", "cpu", *words]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)

    def optimize(self, data: bytes, *options: str, out: str = "out.aig") -> Circuit:
        (self.folder / "in").write_bytes(data)
        done = self.call("in", out, *options)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.printed = done.stdout
        written = (self.folder / out).read_bytes()
        self.assertEqual(written[:3].decode(), out[-3:])
        return parse(written)

    def check(self, before: Circuit, after: Circuit) -> None:
        self.assertEqual(after.truth_tables(), before.truth_tables())
        self.assertEqual((after.inputs, after.symbols), (before.inputs, before.symbols))
        self.assertLessEqual(len(after.gates), len(before.gates))
        counts = f"{len(before.gates)} -> {len(after.gates)}"
        self.assertRegex(self.printed, rf"^in: {counts} AND gates, \d+ iterations, \d+ rows\n$")

    def refuse(self, status: int, message: str, *words: str) -> None:
        def files() -> dict[Path, bytes]:
            return {path: path.read_bytes() for path in self.folder.iterdir()}

        before = files()
        done = self.call(*words)
        self.assertEqual((done.returncode, done.stdout), (status, ""))
        self.assertRegex(done.stderr, "^" + re.escape(message))
        self.assertEqual(files(), before)

    def test_factors_in_every_format(self) -> None:
        before = factorable()
        for data in (before.binary(), before.ascii()):
            for out in ("out.aig", "out.aag"):
                after = self.optimize(data, out=out)
                self.check(before, after)
                self.assertEqual(len(after.gates), 3)

    def test_rules_beat_hashing_alone_on_random_circuits(self) -> None:
        for seed, window in enumerate((1, 7, 20, 50, 100, 1000)):
            with self.subTest(seed=seed):
                before = random_circuit(seed, 80)
                hashed = self.optimize(before.binary(), "--rounds", "0")
                after = self.optimize(before.ascii(), "--window", str(window), "--rounds", "4")
                self.check(before, after)
                self.assertLess(len(after.gates), len(hashed.gates))

    def test_back_ends_and_threads_agree(self) -> None:
        data = random_circuit(10, 80).binary()
        for options in (("--rounds", "2"), ("--rounds", "2", "--iterations", "9", "--rows", "999")):
            expected = self.optimize(data, *options), self.printed
            for other in (("--backend", "emulated"), ("--threads", "2")):
                self.assertEqual((self.optimize(data, *options, *other), self.printed), expected)

    def test_row_limit_ends_a_round(self) -> None:
        before = random_circuit(11, 80)
        options = ("--rounds", "1", "--iterations", "100", "--rows", "1000")
        self.check(before, self.optimize(before.binary(), *options))
        self.assertRegex(self.printed, " [123] iterations")

    def test_hashes_and_folds_without_rules(self) -> None:
        before = Circuit(2)
        first, second = before.both(2, 4), before.both(4, 2)
        before.both(3, 5)
        before.outputs = [0, 1, 5, before.both(first, second), before.both(first, second ^ 1)]
        before.outputs += [before.both(2, 1), before.both(2, 0) ^ 1]
        after = self.optimize(before.binary(), "--rounds", "0")
        self.check(before, after)
        self.assertEqual(after.gates, [(4, 2)])

    def test_finds_constants(self) -> None:
        before = Circuit(3)
        never = before.both(before.both(2, 4), before.both(3, 6))
        before.outputs = [never, never ^ 1, before.either(never, 4)]
        self.assertEqual(self.optimize(before.binary()), Circuit(3, outputs=[0, 1, 4]))

    def test_circuits_without_gates(self) -> None:
        for circuit in (Circuit(0), Circuit(10**9, outputs=[2 * 10**9 + 1])):
            self.assertEqual(self.optimize(circuit.binary()), circuit)

    def test_deep_chain(self) -> None:
        before = Circuit(5)
        last = 2
        for i in range(100_000):
            last = before.both(last ^ 1, 4 + 2 * (i % 4))
        before.outputs = [last]
        options = ("--rounds", "1", "--iterations", "1", "--window", "100000")
        self.check(before, self.optimize(before.ascii(), *options))

    def test_text_as_editors_save_it(self) -> None:
        text = factorable().ascii()
        expected = self.optimize(text)
        for data in (
            text.replace(b"\n", b"\r\n"),
            b"\xef\xbb\xbf" + text,
            text.rstrip(),
            text.replace(b"\n", b" \t\n") + b"\n\n",
            text.replace(b"\n", b" 0 0 0 0\n", 1),
            text + b"c\nany comment\n",
        ):
            with self.subTest(data=data):
                self.assertEqual(self.optimize(data), expected)

    def test_malformed_circuits(self) -> None:
        (self.folder / "out.aig").write_text("precious")
        for data, message in MALFORMED:
            with self.subTest(data=data):
                (self.folder / "in").write_bytes(data)
                self.refuse(1, "in" + message, "in", "out.aig")

    def test_wrong_files_and_options(self) -> None:
        (self.folder / "in").write_bytes(factorable().binary())
        (self.folder / "link").symlink_to("in")
        self.refuse(1, "./in: error: this is the input", "in", "./in")
        self.refuse(1, "in: error: this is the input", "link", "in")
        self.refuse(1, "absent: error: cannot read it: No such file", "absent", "out")
        self.refuse(1, ".: error: cannot read it: it is a folder", ".", "out")
        self.refuse(1, "absent/out: error: cannot write it: No such file", "in", "absent/out")
        self.refuse(1, ".: error: cannot replace it", "in", ".")
        self.refuse(2, "error: expected two files", "in")
        self.refuse(2, "error: unknown option `--fast`", "in", "out", "--fast")
        self.refuse(2, "error: unknown back end `tpu`", "in", "out", "--backend", "tpu")
        self.refuse(2, "error: --window needs a whole number from 1", "in", "out", "--window", "0")
        self.refuse(2, "error: --rows needs a value", "in", "out", "--rows")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
