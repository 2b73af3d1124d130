import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest
import roe
from distributed import Client, LocalCluster


def sums(rules, count):
    return [rules.parse(f"(Add (N 0) (F (Add (N {i}) (N 0))))") for i in range(count)]


def test_threads_and_processes_give_the_serial_results(rules):
    optimizer, terms = roe.Optimizer(rules, scheduler=roe.BackOff()), sums(rules, 300)
    serial = [optimizer.optimize(term) for term in terms]
    assert serial[7].term == rules.parse("(F (N 7))")
    assert optimizer.map(iter(terms)) == serial
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert optimizer.map(terms, processes) == serial
    assert optimizer.map([]) == []
    with pytest.raises(roe.Error, match="first"):
        optimizer.map([*terms, roe.var("first"), roe.var("second")], chunk_size=1)


def test_dask_gives_the_serial_results_though_a_worker_is_killed(rules, tmp_path):
    terms, parent, mark = sums(rules, 200), os.getpid(), tmp_path / "killed"

    # The worker dies in its first task. Dask's executor can fail if it loses a finished result.
    def cost(graph, node):
        if os.getpid() != parent:
            with suppress(FileExistsError):
                mark.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
        return 2

    optimizer = roe.Optimizer(rules, cost=cost)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        assert optimizer.map(terms, client.get_executor(), chunk_size=10) == optimizer.map(terms)
    assert mark.exists()


def test_compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.egg").write_text('(datatype T (A) (F T)) (rewrite (F x) x :name "drop")')
    (tmp_path / "-good é.egg").write_text("(let $t (F (A))) (run 3) (extract $t)")
    (tmp_path / "bad.egg").write_text("(extract (B))")
    arguments = {"rules": ["r.egg"], "settings": ["", "--naive"], "ablate": True}
    trials = roe.compare(["-good é.egg", "bad.egg"], **arguments)
    assert [(t.input, t.setting, t.without, t.cost, t.verdict) for t in trials[:4]] == [
        ("-good é.egg", None, None, 1, None),
        ("-good é.egg", None, "drop", 2, "needed"),
        ("-good é.egg", "--naive", None, 1, None),
        ("-good é.egg", "--naive", "drop", 2, "needed"),
    ]
    assert "unknown function `B`" in trials[4].error
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        again = roe.compare(["-good é.egg", "bad.egg"], executor=processes, **arguments)
    assert [replace(t, seconds=0) for t in again] == [replace(t, seconds=0) for t in trials]
    with pytest.raises(roe.Error, match="--fast"):
        roe.compare(["bad.egg"], settings=["--fast"])
