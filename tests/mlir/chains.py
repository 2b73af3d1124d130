"""The cost of a chain of matrix products."""

import re
from functools import cache


def products_in(text: str) -> int:
    shapes = re.findall(r"matmul ins\(.*?: tensor<(\d+)x(\d+)x\w+>, tensor<\d+x(\d+)x", text)
    return sum(int(a) * int(b) * int(c) for a, b, c in shapes)


def least_products(text: str) -> int:
    """By dynamic programming, for the one function whose arguments are the matrices in order."""
    shapes = re.findall(r"%\w+: tensor<(\d+)x(\d+)x", text)
    sizes = [int(shapes[0][0]), *(int(columns) for _, columns in shapes)]

    @cache
    def least(first: int, end: int) -> int:
        splits = range(first + 1, end)
        outer = sizes[first] * sizes[end]
        return min((least(first, k) + least(k, end) + outer * sizes[k] for k in splits), default=0)

    return least(0, len(shapes))
