"""Index arithmetic that nobody wrote by hand: what MLIR's own passes make of four kernels."""

import math
from typing import NamedTuple

from random_programs import PRINTING
from tools import opt

LOWERING = (
    "transform-interpreter,test-transform-dialect-erase-schedule,convert-linalg-to-loops,"
    "fold-memref-alias-ops,expand-strided-metadata,lower-affine"
)


class Kernel(NamedTuple):
    shapes: list[str]  # The last is written.
    body: str
    tiles: list[int]


KERNELS = {
    "matmul": Kernel(
        ["100x120", "120x90", "100x90"],
        "linalg.matmul ins(%m0, %m1 : {0}, {1}) outs(%m2 : {2})",
        [32, 16, 8],
    ),
    "convolution": Kernel(
        ["1x34x34x8", "3x3x8x16", "1x32x32x16"],
        "linalg.conv_2d_nhwc_hwcf ins(%m0, %m1 : {0}, {1}) outs(%m2 : {2})",
        [0, 8, 12, 8],
    ),
    "transpose": Kernel(
        ["500x600", "600x500"],
        "linalg.transpose ins(%m0 : {0}) outs(%m1 : {1}) permutation = [1, 0]",
        [32, 32],
    ),
    "reshape": Kernel(
        ["48x40x96", "384x480"],
        """%flat = memref.collapse_shape %m0 [[0, 1, 2]] : {0} into memref<184320xf32>
        %wide = memref.expand_shape %flat [[0, 1]] output_shape [384, 480]
          : memref<184320xf32> into {1}
        linalg.copy ins(%wide : {1}) outs(%m1 : {1})""",
        [16, 96],
    ),
}


def lowered(kernel: Kernel) -> str:
    """The function `kernel`, tiled and in loops."""
    types = [f"memref<{shape}xf32>" for shape in kernel.shapes]
    parameters = ", ".join(f"%m{i}: {kind}" for i, kind in enumerate(types))
    handle, loops = "!transform.any_op", sum(size != 0 for size in kernel.tiles)
    text = f"""
    func.func @kernel({parameters}) {{
      {kernel.body.format(*types)}
      return
    }}
    module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%top: {handle} {{transform.readonly}}) {{
        %op = transform.structured.match interface{{LinalgOp}} in %top : ({handle}) -> {handle}
        %tiled, %loops:{loops} = transform.structured.tile_using_for %op tile_sizes {kernel.tiles}
          : ({handle}) -> ({", ".join([handle] * (loops + 1))})
        transform.yield
      }}
    }}"""
    return opt(text, LOWERING)


def with_main(module: str, kernel: Kernel, repeats: int) -> str:
    """Prints a checksum of what the kernel writes, and then the seconds that it took."""
    types = [f"memref<{shape}xf32>" for shape in kernel.shapes]
    lines = ["%c0 = arith.constant 0 : index", "%c1 = arith.constant 1 : index"]
    lines += ["%c7 = arith.constant 7 : index", f"%repeats = arith.constant {repeats} : index"]
    for i, shape in enumerate(kernel.shapes):
        sizes = [int(size) for size in shape.split("x")]
        total = math.prod(sizes)
        flat = f"memref<{total}xf32>"
        lines.append(f"""
        %f{i} = memref.alloc() : {flat}
        %n{i} = arith.constant {total} : index
        scf.for %at = %c0 to %n{i} step %c1 {{
          %digit = arith.remui %at, %c7 : index
          %whole = arith.index_cast %digit : index to i32
          %real = arith.sitofp %whole : i32 to f32
          memref.store %real, %f{i}[%at] : {flat}
        }}
        %m{i} = memref.expand_shape %f{i} [{list(range(len(sizes)))}] output_shape {sizes}
          : {flat} into {types[i]}""")
    arguments = ", ".join(f"%m{i}" for i in range(len(types)))
    lines.append(f"""
        %start = func.call @rtclock() : () -> f64
        scf.for %turn = %c0 to %repeats step %c1 {{
          func.call @kernel({arguments}) : ({", ".join(types)}) -> ()
        }}
        %end = func.call @rtclock() : () -> f64
        %sum = scf.for %at = %c0 to %n{i} step %c1 iter_args(%so_far = %c0) -> index {{
          %real = memref.load %f{i}[%at] : {flat}
          %whole = arith.fptosi %real : f32 to i64
          %digit = arith.index_cast %whole : i64 to index
          %weighted = arith.muli %so_far, %c7 : index
          %next = arith.addi %weighted, %digit : index
          scf.yield %next : index
        }}
        %shown = arith.index_cast %sum : index to i64
        func.call @show(%shown) : (i64) -> ()
        %seconds = arith.subf %end, %start : f64
        func.call @printF64(%seconds) : (f64) -> ()""")
    runtime = "func.func private @rtclock() -> f64\nfunc.func private @printF64(f64)\n"
    main = "\n".join(["func.func @main() {", *lines, "return }"])
    return module.rstrip().removesuffix("}") + PRINTING + runtime + main + "}"
