"""What is installed: the command, the plugins, and the libraries that a manylinux wheel carries."""

import json
import os
import re
import signal
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
import roe
import roe.tensor

COMMAND = Path(sysconfig.get_path("scripts"), "roe")
INSTALLED = metadata.distribution("roe-egraph")
ADDITION = "/usr/share/libonnx-testdata/data/node/test_add/model.onnx"
CARRIED = re.compile(r"lib(fmt|tbb|gmp|Cbc|Cgl|Clp|Osi|Coin|lapack|blas|openblas|protobuf|onnx)")
manylinux = pytest.mark.skipif(
    "manylinux" not in INSTALLED.read_text("WHEEL"), reason="needs the wheel of scripts/build-wheel"
)

EVERY_JOB = """
import sys, roe, roe.tensor
rules = roe.Rules.shipped("arithmetic")
term = rules.parse('(Add (Mul (Var "x") (Num 3)) (Mul (Var "x") (Num 5)))')
assert roe.Optimizer(rules, threads=2).optimize(term).cost == 6
sums = roe.Graph(roe.Rules('''(datatype T (N i64) (Add T T))
    (rewrite (Add a b) (Add b a)) (rewrite (Add a (Add b c)) (Add (Add a b) c))'''))
sums.add(sums.rules.parse("".join(f"(Add (N {n}) " for n in range(9)) + "(N 9)" + ")" * 9))
assert sums.run(threads=2, row_limit=None).rows > 50_000
roe.Graph().execute(sys.argv[1], extraction="exact")
model = roe.tensor.Program.load("program").prepare(device="cpu", threads=2)
assert model(x=[[[1] * 5] * 4] * 3, y=[[[2] * 5] * 4] * 3)["sum"].sum() == 180
print(open("/proc/self/maps").read())
"""


def covering_problem():
    """All but one of the points are needed, which only the solver's branching proves."""
    pairs = [(i, j) for i in range(9) for j in range(i)]
    program = "(datatype T (P i64 :cost 9) (Pair i64 i64 :cost 99)) (sort V (Vec T))"
    program += "".join(f"(constructor In{i}{j} (T) T)" for i, j in pairs)
    program += "".join(
        f"(union (Pair {i} {j}) (In{i}{j} (P {k})))" for i, j in pairs for k in (i, j)
    )
    return program + f"(extract (vec-of {' '.join(f'(Pair {i} {j})' for i, j in pairs)}))"


def run(*words, **keywords):
    return subprocess.run(words, capture_output=True, text=True, check=True, **keywords)


def test_the_command_is_installed_and_both_find_the_solver(tmp_path):
    done = run(COMMAND, "--extractor=exact", "--json", input=covering_problem(), cwd=tmp_path)
    assert (done.stderr, json.loads(done.stdout)["optimal"]) == ("", True)
    printed = roe.Graph().execute(covering_problem(), extraction="exact")
    assert printed == json.loads(done.stdout)["term"] + "\n"


def test_the_command_compiles_an_onnx_model(tmp_path):
    run(COMMAND, "compile", ADDITION, "-o", tmp_path / "program", "--target", "cpu")
    x = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
    model = roe.tensor.Program.load(tmp_path / "program").prepare(device="cpu")
    assert np.array_equal(model(x=x, y=2 * x)["sum"], 3 * x)


def test_the_command_inherits_no_ignored_signal_from_python():
    def end_of(command):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as closed:
            done = subprocess.run([command, "--help"], stdout=closed, stderr=subprocess.PIPE)
        return done.returncode, done.stderr

    assert end_of(COMMAND) == end_of(INSTALLED.locate_file("roe/bin/roe")) == (-signal.SIGPIPE, b"")


@manylinux
def test_no_job_loads_a_library_of_the_systems(tmp_path):
    traced = {"cwd": tmp_path, "env": os.environ | {"LD_DEBUG": "libs"}}
    traces = [
        run(COMMAND, "compile", ADDITION, "-o", "program", "--target", "cpu", **traced).stderr,
        run(COMMAND, "--extractor=exact", "-j", "2", input=covering_problem(), **traced).stderr,
    ]
    by_command = re.findall(r"calling init: (.+)", "".join(traces))
    maps = run(sys.executable, "-W", "error", "-c", EVERY_JOB, covering_problem(), cwd=tmp_path)
    by_module = re.findall(r" (/.+)", maps.stdout)
    own = Path(INSTALLED.locate_file("roe_egraph.libs")).resolve()
    for loaded, more in ((by_command, {"protobuf", "onnx"}), (by_module, set())):
        files = {Path(file).resolve() for file in loaded if CARRIED.match(Path(file).name)}
        assert {file for file in files if file.parent != own} == set()
        assert {CARRIED.match(file.name)[1] for file in files} >= {
            "fmt",
            "tbb",
            "gmp",
            "Cbc",
        } | more


@manylinux
def test_each_library_has_its_notice():
    notices = {file.name: file for file in INSTALLED.files if "licenses" in file.parts}
    libraries = [file.name for file in INSTALLED.files if file.parts[0] == "roe_egraph.libs"]
    assert len(libraries) > 10
    # OsiClp is a part of Clp, and onnx_proto of ONNX.
    names = {
        re.match(r"lib(?:Osi(?=Clp))?([A-Za-z]+)", library)[1].lower() for library in libraries
    }
    for name in names | {"nanobind", "robin", "json", "cli11", "xxhash"}:
        assert any(name in notice and file.size > 500 for notice, file in notices.items()), name
    assert "LESSER GENERAL PUBLIC LICENSE" in notices["LGPL-3"].read_text()


def test_the_module_is_on_the_stable_abi_where_it_can_be():
    assert roe._native.__file__.endswith(".abi3.so") == (sys.version_info >= (3, 12))
