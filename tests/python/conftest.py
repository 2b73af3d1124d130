import pytest
import roe


@pytest.fixture
def rules():
    return roe.Rules("""
        (datatype T (N i64) (R f64) (S String) (F T) (Add T T))
        (rewrite (Add a b) (Add b a) :name "swap")
        (rewrite (Add a (N 0)) a :name "zero")""")


@pytest.fixture
def endless():
    """Rules whose graph grows by a row an iteration, for ever."""
    return roe.Rules("(datatype T (N i64)) (rule ((N n)) ((N (+ n 1)))) (N 0)")
