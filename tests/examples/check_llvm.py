#!/usr/bin/env python3
"""usage: check_llvm.py LLVM_CONFIG PLUGIN

Runs the LLVM example under `opt` on C functions. The verifier must pass, results must equal the
original's on random inputs, and enough functions must end shorter than -O2 alone leaves them.
"""

import ctypes
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TYPES = ["uint8_t", "uint16_t", "uint32_t", "uint64_t", "int8_t", "int16_t", "int32_t"]
EDGES = [0, 1, 2, -1, -2, 127, 128, 255, 2**15, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 2**63]


def run(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True).stdout


def random_function(rng: random.Random, name: str) -> str:
    """Mixes widths, and computes in unsigned types so that nothing is undefined."""
    names = ["a", "b", "c"]
    parameters = ", ".join(f"{rng.choice(TYPES)} {parameter}" for parameter in names)
    usual = rng.choice(TYPES)
    body = []
    for index in range(rng.randrange(4, 10)):
        wide = "uint64_t" if usual == "uint64_t" or rng.random() < 0.1 else "uint32_t"
        op = rng.choice([*"++--**&|^", "<<", ">>", "/", "%"])
        right = rng.choice(names) if rng.random() < 0.8 else f"{rng.choice(EDGES) % 2**64}ull"
        right = str(rng.randrange(1, 17)) if op in ("<<", ">>", "/", "%") else right
        value = f"({wide}){rng.choice(names[-3:])} {op} ({wide}){right}"
        body.append(f"{usual if rng.random() < 0.8 else rng.choice(TYPES)} v{index} = {value};")
        names.append(f"v{index}")
    return f"uint64_t {name}({parameters}) {{ {' '.join(body)} return {names[-1]}; }}\n"


def instruction_counts(ir: str) -> dict[str, int]:
    bodies = re.findall(r"^define [^@]*@(\w+)[^\n]*\n(.*?)^}", ir, re.MULTILINE | re.DOTALL)
    return {name: len(re.findall(r"^  \S", body, re.MULTILINE)) for name, body in bodies}


def compare_results(source: str, original: ctypes.CDLL, optimized: ctypes.CDLL) -> None:
    rng = random.Random(2)
    for result, name, parameters in re.findall(r"^(\w+)_t (\w+)\((.*?)\)", source, re.MULTILINE):
        types = [getattr(ctypes, f"c_{kind}") for kind in re.findall(r"(\w+)_t ", parameters)]
        signature = ctypes.CFUNCTYPE(getattr(ctypes, f"c_{result}"), *types)
        before, after = signature((name, original)), signature((name, optimized))
        for _ in range(500):
            inputs = [rng.choice([rng.getrandbits(64), rng.choice(EDGES)]) for _ in types]
            if before(*inputs) != after(*inputs):
                sys.exit(f"{name}{inputs} was {before(*inputs)}, and is now {after(*inputs)}")


def improvements(tools: Path, plugin: str, source: str, passes: str) -> dict[str, tuple[int, int]]:
    """Checks the plugin after `passes`, and gives the instruction counts that it lowered."""
    clang, opt = tools / "clang", tools / "opt"
    flags = ["-O2", "-Xclang", "-disable-llvm-passes", "-fPIC", "-w"]
    plain = run(clang, *flags, "-xc", "-", "-S", "-emit-llvm", "-o", "-", text=source)
    before = run(opt, f"-passes={passes}", "-S", text=plain)
    after = run(opt, f"-load-pass-plugin={plugin}", "-passes=roe,verify", "-S", text=before)
    with tempfile.TemporaryDirectory() as folder:
        for name, ir in ("plain", plain), ("after", after):
            run(clang, *flags, "-xir", "-", "-shared", "-o", f"{folder}/{name}.so", text=ir)
        compare_results(source, *(ctypes.CDLL(f"{folder}/{so}.so") for so in ("plain", "after")))
    old, new = instruction_counts(before), instruction_counts(after)
    if longer := [name for name in old if new[name] > old[name]]:
        sys.exit(f"these grew: {longer}")
    return {name: (old[name], new[name]) for name in old if new[name] < old[name]}


def main() -> None:
    llvm_config, plugin = sys.argv[1:]
    tools = Path(run(llvm_config, "--bindir").strip())

    hazards = HERE / "hazards.ll"
    ir = run(tools / "opt", f"-load-pass-plugin={plugin}", "-passes=roe,verify", "-S", hazards)
    run(tools / "FileCheck", hazards, text=ir)

    source = (HERE / "../../examples/llvm/functions.c").read_text()
    shorter = improvements(tools, plugin, source, "default<O2>")
    for name, (old, new) in shorter.items():
        print(f"{name}: {old} instructions after -O2, {new} after roe")
    if len(shorter) < 5:
        sys.exit("fewer than five functions are shorter than -O2 leaves them")

    rng = random.Random(1)
    source = "#include <stdint.h>\n" + "".join(random_function(rng, f"f{i}") for i in range(60))
    shorter = improvements(tools, plugin, source, "sroa,dce")
    print(f"{len(shorter)} of 60 random functions are shorter")
    if len(shorter) < 15:
        sys.exit("too few random functions changed for the comparison to mean much")


if __name__ == "__main__":
    main()
