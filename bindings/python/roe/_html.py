"""HTML for notebooks. Text goes into `<pre>`, where Jupyter takes no `$` for mathematics."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

_MOST_ROWS = 200


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = ["".join(f"<th>{escape(heading)}</th>" for heading in headings)]
    lines += ("".join(f"<td>{_cell(cell)}</td>" for cell in row) for row in rows)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def long_table(headings: Sequence[str], rows: Iterable[Iterable[object]], count: int) -> str:
    """A table of the first of `count` rows, since a page cannot hold any number of them."""
    rest = f"<p>Another {count - _MOST_ROWS} rows follow; <code>print</code> shows all.</p>"
    return table(headings, islice(rows, _MOST_ROWS)) + rest * (count > _MOST_ROWS)


def text(content: str) -> str:
    return f'<pre style="text-align: left; white-space: pre-wrap">{escape(content)}</pre>'


def _cell(cell: object) -> str:
    if isinstance(cell, int | float):
        return f"{cell:.4g}" if isinstance(cell, float) else str(cell)
    return "" if cell is None else text(str(cell))
