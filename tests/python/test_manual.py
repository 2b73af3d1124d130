import doctest
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_pages_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python.md").read_text().replace("```", "")
    runner = doctest.DocTestRunner()
    failed, tried = runner.run(doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0))
    assert tried > 20 and not failed


def test_the_dask_example():
    example = ROOT / "examples/python/dask_sweep.py"
    done = subprocess.run([sys.executable, example], stdout=subprocess.PIPE, text=True, check=True)
    totals = [float(line.split()[-1]) for line in done.stdout.splitlines()]
    assert len(totals) == 3 and totals[0] > totals[-1]
