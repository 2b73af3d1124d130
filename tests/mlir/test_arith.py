"""The shipped rules."""

import random
import re

import pytest
from kernels import KERNELS, lowered, with_main
from random_programs import WIDTHS, edge_value, random_program
from tools import CLEAN_UP, op_names, opt, run


def simplified(steps, kind="i32", result=None):
    """The ops that are left of `name operands; ...`, whose results are %0, %1 and so on."""
    lines = []
    for step in steps.split(";"):
        name, *words = step.split(":")[0].split()
        for at, word in enumerate(words):
            if re.fullmatch(r"-?[\d.]+", word):
                words[at] = f"%k{len(lines)}"
                lines.append(f"{words[at]} = arith.constant {word} : {kind}")
        flags = words.pop() if "<" in words[-1] else ""
        number = sum(not line.startswith("%k") for line in lines)
        types = step.partition(":")[2] or kind
        lines.append(f"%{number} = arith.{name} {', '.join(words)} {flags} : {types}")
    body, result = "\n".join(lines), result or kind
    text = f"""func.func @f(%a: {kind}, %b: {kind}, %c: {kind}) -> {result} {{
      {body}
      return %{number} : {result} }}"""
    return " ".join(re.findall(r"arith\.(?!constant)(\w+)", opt(text, "roe")))


@pytest.mark.parametrize(
    "steps, left",
    [
        ("muli %a %b; muli %a %c; addi %0 %1", "addi muli"),
        ("addi %a %b; addi %0 %c; subi %1 %a; subi %2 %c", ""),
        ("andi %a %b; ori %a %b; addi %0 %1", "addi"),
        ("muli %a 4; divsi %0 4", "muli divsi"),
        ("muli %a 4 overflow<nsw>; divsi %0 4", ""),
        ("muli %a 4 overflow<nuw>; divsi %0 4", "muli divsi"),
        ("muli %a 6 overflow<nuw>; divui %0 6", ""),
        ("divsi %a 8", "divsi"),
        ("shrui %a 1; divsi %0 8", "shrui"),
        ("andi %a 7; remsi %0 9", "andi"),
        ("andi %a 15; remsi %0 9", "andi remui"),
        ("divsi %a 5; muli %0 5; remsi %a 5; addi %1 %2", ""),
        ("cmpi slt %a %b; select %0 %a %b", "minsi"),
        ("trunci %a: i32 to i8; extsi %0: i8 to i32", "trunci extsi"),
        ("andi %a 127; trunci %0: i32 to i8; extsi %1: i8 to i32", "andi"),
        # %b may be poison, which only the select keeps out of the result.
        ("cmpi slt %a 0; select %0 %b 0", "cmpi select"),
        # The flag holds only if the select chooses it.
        (
            "muli %a 4 overflow<nsw>; muli %a 4; divsi %1 4; cmpi eq %b %c; select %3 %0 %2",
            "muli muli divsi cmpi select",
        ),
    ],
)
def test_integers(steps, left):
    assert simplified(steps) == left


@pytest.mark.parametrize(
    "steps, needs, left",
    [
        ("mulf %a %b F; mulf %a %c F; addf %0 %1 F", "reassoc,nsz", "addf mulf"),
        ("mulf %a 2.0 F; mulf %0 3.0 F", "reassoc,nsz", "mulf"),
        ("addf %a %b F; subf %0 %b F", "reassoc,nsz", ""),
        ("addf %a 0.0 F", "nsz", ""),
        ("mulf %a 0.0 F", "nnan,nsz", ""),
        ("subf %a %a F", "nnan", ""),
        ("divf %a %a F", "nnan", ""),
    ],
)
def test_floats_change_only_under_all_the_flags_that_a_rule_needs(steps, needs, left):
    def under(flags):
        return simplified(steps.replace("F", f"fastmath<{flags}>"), "f32")

    assert under(needs) == under("fast") == left
    every = {"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"}
    for flag in needs.split(","):
        assert under(",".join(sorted(every - {flag}))) == under("none") != left


def test_flags_of_one_op_do_not_serve_another_and_constants_stay_finite():
    assert simplified("addf %a %b; subf %0 %b fastmath<fast>", "f32") == "addf subf"
    huge = "mulf %a 60000.0 fastmath<fast>; mulf %0 2.0 fastmath<fast>"
    assert (simplified(huge, "f16"), simplified(huge, "f32")) == ("mulf mulf", "mulf")


def test_index_has_the_width_of_the_data_layout():
    function = """func.func @f(%a: i64) -> i64 {
      %0 = arith.index_cast %a : i64 to index
      %1 = arith.index_cast %0 : index to i64
      return %1 : i64 }"""
    narrow = "module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32 : i32>>}"
    assert opt(function, "roe").count("index_cast") == 0
    assert opt(f"{narrow} {{ {function} }}", "roe").count("index_cast") == 2


def test_locations_are_kept():
    text = """func.func @f(%a: i32, %b: i32, %c: i32) -> i32 {
      %0 = arith.xori %a, %b : i32 loc("kept")
      %1 = arith.muli %0, %b : i32 loc("gone")
      %2 = arith.muli %0, %c : i32 loc("gone")
      %3 = arith.addi %1, %2 : i32 loc("root")
      return %3 : i32 }"""
    after = opt(text, "roe", "--mlir-print-debuginfo", "--mlir-print-local-scope")
    found = re.findall(r'arith\.(\w+).*loc\("(\w+)"', after)
    assert sorted(found) == [("addi", "root"), ("muli", "root"), ("xori", "kept")]


def test_branches_unreachable_cycles_and_a_modules_own_ops():
    text = """
    %x = arith.addi %y, %y : i32
    %y = arith.subi %x, %x : i32
    func.func @f(%a: i32, %b: i32, %c: i1) -> i32 {
      %sum = arith.addi %a, %b : i32
      cf.cond_br %c, ^left, ^right
    ^left:
      %only_here = arith.xori %a, %b : i32
      return %only_here : i32
    ^right:
      %0 = arith.subi %sum, %b : i32
      %1 = arith.xori %b, %0 : i32
      return %1 : i32
    ^never:
      %p = arith.addi %q, %a : i32
      %q = arith.subi %p, %a : i32
      return %q : i32
    }"""
    # mlir-opt verifies the result.
    assert len(re.findall(r"arith.xori %arg\d, %arg\d", opt(text, "roe"))) == 2


@pytest.mark.parametrize("seed", range(6))
def test_random_programs_print_the_same_from_a_tenth_fewer_ops(seed):
    program = random_program(seed, 20, has_algebra=seed % 2 == 1)
    for before in (program, opt(program, CLEAN_UP)):
        after = opt(before, "roe")
        assert run(after) == run(before)
        effects = ("memref.load", "memref.store", "func.call", "scf.for", "scf.if")
        old, new = (
            [name for name in op_names(text) if name in effects] for text in (before, after)
        )
        assert old == new
    functions = opt(random_program(seed, 20, calls=0), CLEAN_UP)
    assert len(op_names(opt(functions, "roe"))) <= 0.9 * len(op_names(functions))


def test_code_that_is_poison_or_traps_is_no_error():
    def spoil(constant):
        return f"arith.constant {edge_value(draw, WIDTHS[constant[1]])} : {constant[1]}"

    draw = random.Random(0)
    text = re.sub(r"arith.constant \S+ : (\w+)", spoil, random_program(0, 60, calls=0))
    text = re.sub(r"(arith.(addi|subi|muli|shli) %\w+, %\w+) +:", r"\1 overflow<nsw, nuw> :", text)
    text = re.sub(r"step %\w+", "step %one", text)
    text = re.sub(r"(@f\d+.*{)", r"\1 %one = arith.constant 1 : index", text)
    assert len(op_names(opt(text, "roe"))) < len(op_names(text))


def test_threads_and_anchors_change_nothing():
    program = random_program(9, 12, calls=0, has_algebra=True)
    alone = opt(program, "roe", "--mlir-disable-threading")
    assert alone == opt(program, "roe") == opt(program, "func.func(roe)") != opt(program, "")


@pytest.mark.parametrize("name", KERNELS)
def test_tiled_kernels_get_no_more_ops_than_mlirs_own_clean_up_leaves(name):
    kernel = KERNELS[name]
    raw = lowered(kernel)
    cleaned = opt(raw, CLEAN_UP)
    results = [opt(raw, "roe"), opt(cleaned, "roe")]
    assert len(op_names(results[1])) <= len(op_names(cleaned))
    # By itself the pass leaves loops alone, even one that runs once.
    assert results[0].count("arith.") <= cleaned.count("arith.")
    assert len({run(with_main(text, kernel, 1)).split()[0] for text in (raw, *results)}) == 1
