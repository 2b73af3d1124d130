"""A user's rules, on any dialect."""

import re
from itertools import product

import pytest
from tools import attempt, opt

SUM = """func.func @f(%a: i32, %b: i32) -> i32 {
  %0 = arith.addi %a, %b : i32
  %1 = arith.subi %0, %b : i32
  return %1 : i32 }"""
CANCEL = '(rewrite (arith_subi (arith_addi a b f t) b g t) a :name "cancel")'


@pytest.fixture
def apply(tmp_path):
    def apply(rules, text, options="", *flags, runner=opt):
        (tmp_path / "rules.egg").write_bytes(rules if isinstance(rules, bytes) else rules.encode())
        flags += ("--allow-unregistered-dialect", "--mlir-print-local-scope")
        return runner(text, f"roe{{rules=rules.egg {options}}}", *flags, cwd=tmp_path)

    return apply


def names(text):
    return " ".join(re.findall(r"\b(?:arith|math|toy|linalg|tensor)\.\w+", text))


def test_rewrites_need_no_declarations_and_printed_ones_can_stand_in_a_file(apply):
    assert names(apply(CANCEL, SUM)) == ""
    printed = apply(CANCEL, SUM, "print-declarations", "-o", "/dev/null")
    assert "(constructor arith_addi (Op Op Attr Type) Op)  ; overflowFlags" in printed
    assert names(apply(printed + CANCEL, SUM)) == ""
    assert names(apply(b"\xef\xbb\xbf; saved elsewhere\r\n" + CANCEL.encode(), SUM)) == ""


def test_only_what_is_cheaper_is_written_and_a_file_can_set_costs(apply):
    text = """func.func @f(%a: f32) -> f32 {
      %two = arith.constant 2.0 : f32
      %one = arith.addf %a, %two : f32
      %0 = arith.mulf %one, %one : f32
      return %0 : f32 }"""
    rule = """(rewrite (arith_mulf a a f t)
                       (math_powf a (arith_constant (FloatAttr 2.0 t) t) f t))"""
    assert apply(rule, text) == apply("", text)
    dear = "(constructor arith_mulf (Op Op Attr Type) Op :cost 2)"
    assert names(apply(dear + rule, text)) == "arith.constant arith.addf math.powf"


def test_a_shared_op_goes_only_if_all_its_users_can_do_without_it(apply):
    text = """func.func @f(%a: i32) -> (i32, i32) {
      %0 = "toy.flip"(%a) : (i32) -> i32
      %1 = "toy.use"(%0) {n = 1} : (i32) -> i32
      %2 = "toy.use"(%0) {n = 2} : (i32) -> i32
      return %1, %2 : i32, i32 }"""
    rule = """(constructor toy_fused (Op AttrPair Type) Op)
      (rewrite (toy_use (toy_flip a t) n t) (toy_fused a (NamedAttr "n" n) t))"""
    assert names(apply(rule, text, "pure=toy")) == "toy.fused toy.fused"
    assert apply(rule, text, "pure=toy").count("{n = 2 : i64}") == 1
    kept = text.replace("return %1,", "return %0,")
    assert names(apply(rule, kept, "pure=toy")) == "toy.flip toy.use"


def test_a_root_never_uses_a_later_leaf_and_nothing_that_may_trap_is_hoisted(apply):
    text = """func.func private @exit_if_zero(i32) -> i32
    func.func @f(%a: i32, %b: i32) -> (i32, i32) {
      %early = arith.muli %a, %b : i32
      %checked = func.call @exit_if_zero(%b) : (i32) -> i32
      %late = arith.divsi %a, DIVISOR : i32
      return %early, %late : i32, i32 }"""
    rules = """(constructor arith_muli (Op Op Attr Type) Op :cost 9)
      (rule ((= x (arith_muli a b f t)) (= y (arith_divsi a c t))) ((union x y)))"""
    for divisor, name in product(("%b", "%checked"), ("divsi", "remsi")):
        after = apply(
            *(t.replace("DIVISOR", divisor).replace("divsi", name) for t in (rules, text))
        )
        assert "arith.muli" in after and name not in after.split("call @")[0]


def test_nested_regions_see_outer_values_and_effects_keep_their_order(apply):
    text = """func.func @f(%a: i32, %m: memref<i32>, %c: i1) {
      %b = memref.load %m[] : memref<i32>
      %0 = arith.addi %a, %b : i32
      scf.if %c {
        memref.store %a, %m[] : memref<i32>
        %later = memref.load %m[] : memref<i32>
        %1 = arith.subi %0, %b : i32
        %2 = arith.subi %1, %later : i32
        memref.store %2, %m[] : memref<i32>
      }
      return }"""
    after = apply(CANCEL, text)
    assert " ".join(re.findall(r"(?:memref|arith)\.(\w+)", after)) == "load store load subi store"
    assert "arith.subi %arg0, %1" in after


def test_several_results_and_any_number_of_operands(apply):
    text = """func.func @f(%a: i32, %b: i32) -> (i32, i32, i32) {
      %low, %high = arith.mulsi_extended %a, %b : i32
      %again = arith.muli %b, %a : i32
      %list = tensor.from_elements %a, %high : tensor<2xi32>
      %c1 = arith.constant 1 : index
      %second = tensor.extract %list[%c1] : tensor<2xi32>
      return %low, %again, %second : i32, i32, i32 }"""
    rules = """(rewrite (arith_muli a b (NoAttr) t) (Result 0 (arith_mulsi_extended b a t t)))
      (rewrite (tensor_extract_2 (tensor_from_elements_2 a b u)
                                 (arith_constant (IntegerAttr 1 i) i) t) b)"""
    after = apply(rules, text)
    assert names(after) == "arith.mulsi_extended" and "return %low, %low, %high" in after


def test_regions_move_with_what_they_capture(apply):
    text = """func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
      %true = arith.constant true
      %not = arith.xori %c, %true : i1
      %twice = arith.addi %a, %a : i32
      %0 = scf.if %not -> i32 { scf.yield %twice : i32 } else {
        %1 = arith.addi %a, %b : i32
        %2 = arith.subi %1, %b : i32
        scf.yield %2 : i32
      }
      return %0 : i32 }"""
    rule = """(rewrite (scf_if (arith_xori c (arith_constant (IntegerAttr 1 i) i) i) yes no t)
                       (scf_if c no yes t))"""
    after = " ".join(apply(rule + CANCEL, text).split())
    assert "scf.if %arg0 -> (i32) { scf.yield %arg1 : i32 } else { scf.yield %0 : i32 }" in after


def test_a_named_op_of_linalg_is_built_though_the_module_has_none(apply):
    text = """func.func @f(%a: tensor<2x3xf32>) -> tensor<3x2xf32> {
      %0 = "toy.transpose"(%a) : (tensor<2x3xf32>) -> tensor<3x2xf32>
      return %0 : tensor<3x2xf32> }"""
    rules = """(constructor toy_transpose (Op Type) Op :cost 9)
      (rewrite (toy_transpose a t)
               (linalg_transpose_2 a (tensor_empty_0 t)
                                   (DenseIntArrayAttr 2 (vec-of 1 0) (I64)) t))"""
    assert names(apply(rules, text, "pure=toy")) == "tensor.empty linalg.transpose"


ATTRIBUTES = {
    "-3 : i7": "(IntegerAttr -3 (Int 7))",
    "255 : ui8": "(IntegerAttr 255 (UInt 8))",
    "-0.000000e+00 : f16": "(FloatAttr -0.0 (F16))",
    '"a\\22) (panic \\22"': '(StringAttr "a\\") (panic \\"")',
    "@f": '(SymbolRefAttr "f")',
    "[unit, tuple<si8, complex<f64>>]": (
        "(ArrayAttr (vec-of (UnitAttr) (TypeAttr (Tuple (vec-of (SInt 8) (Complex (F64)))))))"
    ),
    "tensor<?x2xindex>": "(TypeAttr (RankedTensor (vec-of -9223372036854775808 2) (Index)))",
    "tensor<*xvector<4xbf16>>": (
        '(TypeAttr (UnrankedTensor (Vector (vec-of 4) (OpaqueType "bf16"))))'
    ),
    "array<i32: 1, 2>": "(DenseIntArrayAttr 2 (vec-of 1 2) (I32))",
    "dense<5.000000e-01> : vector<3xf32>": (
        "(DenseFPElementsAttr (vec-of 0.5) (Vector (vec-of 3) (F32)))"
    ),
    "affine_map<(d0) -> (d0 + 1)>": '(OpaqueAttr "affine_map<(d0) -> (d0 + 1)>")',
    "#arith.fastmath<nsz>": "(arith_fastmath (nsz))",
}


@pytest.mark.parametrize("attribute", ATTRIBUTES)
def test_attributes_and_types_go_both_ways(apply, attribute):
    def program(value):
        return (
            f'func.func @f() -> i1 {{ %0 = "toy.a"() {{v = {value}}} : () -> i1\nreturn %0 : i1 }}'
        )

    rules = """(datatype Flag (nsz)) (constructor arith_fastmath (Flag) Attr)
      (constructor toy_a (Attr Type) Op :cost 2) (constructor toy_b (AttrPair Type) Op)"""
    term, seen = ATTRIBUTES[attribute], '(StringAttr "seen")'
    for start, left, right, end in (
        (attribute, term, seen, '"seen"'),
        ('"seen"', seen, term, attribute),
    ):
        rule = f'(rewrite (toy_a {left} t) (toy_b (NamedAttr "w" {right}) t))'
        assert f'"toy.b"() {{w = {end}}}' in apply(rules + rule, program(start), "pure=toy")


def test_ops_that_differ_in_what_their_terms_leave_out_stay_apart(apply):
    many = ", ".join(["1"] * 70)
    values = [f"dense<[{many}, {last}]> : tensor<71xi8>" for last in (2, 3)]
    values += ["distinct[0]<1>", "distinct[1]<1>", '"\\FF"', '"\\FE"', "0x7FC00001 : f32"]
    values += ["0x7FC00002 : f32", "0.0 : f32", "-0.0 : f32", "1, other = 1", "1, other = 2"]
    ops = [f'%{i} = "toy.a"() {{v = {value}}} : () -> i1' for i, value in enumerate(values)]
    ops += [f'"use.it"(%{i}) : (i1) -> ()' for i in range(len(values))]
    text = "\n".join(["func.func @f() {", *ops, "return }"])
    assert apply("", text, "pure=toy").count("toy.a") == len(values)
    without_flags = "(constructor arith_addi (Op Op Type) Op)"
    rule = "(rewrite (arith_subi (arith_addi a b t) b g t) a)"
    assert names(apply(without_flags + rule, SUM)) == ""
    flagged = SUM.replace("%a, %b :", "%a, %b overflow<nsw> :")
    assert names(apply(without_flags + rule, flagged)) == "arith.addi arith.subi"


def test_schedules_limits_and_remarks(apply):
    rules = "(ruleset idle) (ruleset late)" + CANCEL[:-1] + " :ruleset late)"
    assert names(apply(rules, SUM)) == ""
    assert names(apply(rules + "(run idle 9)", SUM)) != ""
    assert names(apply(rules + "(run idle 9)", SUM, 'schedule="(saturate late)"')) == ""
    assert names(apply(rules, SUM, "schedule=idle")) != ""
    endless = """(rule ((arith_constant (IntegerAttr n t) t))
                       ((arith_constant (IntegerAttr (+ n 1) t) t)))
      (arith_constant (IntegerAttr 0 (I32)) (I32)) (run-schedule (saturate (run)))"""
    for limit in ("row-limit=500", "row-limit=0 time-limit=0.05"):
        done = apply(CANCEL + endless, SUM, f"remarks {limit}", runner=attempt)
        assert names(done.stdout) == "" and "remark: roe: a limit stopped" in done.stderr
        assert "remark: roe: removed 2 ops of cost 2.00, and added 0" in done.stderr


@pytest.mark.parametrize(
    "right, cause",
    [
        ("(arith_addf a a (NoAttr) t)", "builds an invalid `arith.addf`"),
        ('(arith_addi a a (StringAttr "nsw") t)', "builds an invalid `arith.addi`"),
        ('(func_call_1 a (SymbolRefAttr "absent") t)', "builds an invalid `func.call`"),
        ("(linalg_matmul_1 a (NoAttr) t)", "builds an invalid `linalg.matmul`"),
        ("(scf_if a (Body 7) (Body -1) t)", "builds an invalid `scf.if`"),
        (
            "(arith_constant (IntegerAttr 0 (I8)) (I8))",
            "gives a value of type i8 for one of type i32",
        ),
        ("(arith_constant (FloatAttr 0.0 t) t)", "builds (FloatAttr 0.0 (I32)), which is no valid"),
        ("(arith_trunci a (Int -1))", "builds (Int -1), which is no valid type"),
        ("(arith_trunci a (Vector (vec-of 0) t))", "builds (Vector (vec-of 0) (I32)), which is no"),
        ('(arith_constant (OpaqueAttr "<") t)', 'builds (OpaqueAttr "<"), which is no valid'),
        ("(Result 5 a)", "takes a result that an op does not have"),
    ],
)
def test_a_rule_that_builds_something_invalid_is_named_and_changes_nothing(apply, right, cause):
    good = SUM.replace("@f", "@good")
    text = good + SUM.replace("subi", "xori")
    wrong = f'\n(rewrite (arith_xori (arith_addi a b f t) b t) {right} :name "wrong")'
    done = apply(CANCEL + wrong, text, "", "--mlir-print-ir-after-failure", runner=attempt)
    assert done.returncode == 1 and f"error: roe: the rule `wrong` {cause}" in done.stderr
    assert "rules.egg:2:1: note: the rule `wrong` is here" in done.stderr
    assert apply("", text).strip() in done.stderr


@pytest.mark.parametrize(
    "rules, message",
    [
        ("\n(rewrite (arith_addi a b) a)", "rules.egg:2:10: error: roe: "),
        (
            "(rewrite (arith_adi a b f t) a)",
            "unknown function `arith_adi`; did you mean `arith_addi`",
        ),
        ('(rewrite (arith_addi a b f t) z :name "free")', '(arith_addi a b f t) z :name "free")'),
        ("(rewrite (arith_addi a b f t)", "rules.egg:1:1: error: roe: "),
        ('(include "absent.egg")', "absent.egg"),
        ('(rule ((arith_addi a b f t)) ((panic "stop here")))', "stop here"),
        ("(sort Op) (sort Type)", "error: roe: "),
        ("(rewrite (arith_subi a b f t) (Value 99 t))", "did not come from"),
        (b"\xff\xfe(\x00", "UTF-16"),
    ],
)
def test_a_bad_file_is_an_error_with_its_place(apply, rules, message):
    done = apply(rules, SUM, runner=attempt)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


def test_bad_options():
    for options, message in (
        ("rules=absent.egg", "cannot read absent.egg: No such file"),
        ("schedule=absent", "absent"),
        ("group-limit=0", "group-limit must be positive"),
    ):
        done = attempt(SUM, f"roe{{{options}}}")
        assert done.returncode == 1 and message in done.stderr
