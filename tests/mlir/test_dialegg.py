"""DialEgg's own programs and rule files, where the corpus lies beside the checkout."""

from collections import Counter

import pytest
from chains import least_products, products_in
from tools import ROOT, op_names, opt

CORPUS = ROOT.parent / "shared/corpus/mlir"
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus")


def rewritten(folder, program, options=""):
    text = (CORPUS / f"bench/{folder}/{program}.mlir").read_text()
    return opt(text, ""), opt(
        text, f"roe{{rules=bench/{folder}/{folder}.egg {options}}}", cwd=CORPUS
    )


@pytest.mark.parametrize(
    "name, change",
    [
        ("image_conversion", {"arith.divsi": -3, "arith.shrsi": 3}),
        ("polynomial", {"math.powf": -2, "arith.constant": -2}),
        ("vector_norm", {"math.sqrt": -1, "arith.divf": -1, "arith.constant": -1, "func.call": 1}),
    ],
)
def test_a_program_is_rewritten_as_its_rules_intend(name, change):
    before, after = (Counter(op_names(text)) for text in rewritten(name, name))
    after.subtract(before)
    assert {op: count for op, count in after.items() if count} == change


@pytest.mark.parametrize("name", ["2mm", "3mm", "10mm", "20mm", "40mm", "80mm", "160mm"])
def test_a_chain_of_products_reaches_the_optimum(name):
    folder = name if len(name) == 3 else "nmm"
    before, after = rewritten(folder, name, "row-limit=0" * (name == "160mm"))
    chain = before[before.index(f"func.func @_{name}") :]
    assert products_in(after) == least_products(chain) < products_in(before)
