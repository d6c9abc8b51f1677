"""A Triton kernel, and the script that writes its PTX: python3 softmax.py"""

import os

os.environ["TRITON_DISABLE_LINE_INFO"] = "1"  # It would put this folder's path in the PTX.

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def softmax(out: tl.tensor, x: tl.tensor, columns: tl.tensor, BLOCK: tl.constexpr, PADDING: tl.constexpr) -> None:
    """Each program takes one row. A lane past the row's end loads PADDING."""
    lane = tl.arange(0, BLOCK)
    at = tl.program_id(0) * columns + lane
    row = tl.load(x + at, mask=lane < columns, other=PADDING)
    weights = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + at, weights / tl.sum(weights, axis=0), mask=lane < columns)


def write_ptx(path: str, padding: float) -> None:
    """Compiles the kernel, and prints the block size and the shared memory that a launch needs."""
    types = {"out": "*fp32", "x": "*fp32", "columns": "i32", "BLOCK": "constexpr", "PADDING": "constexpr"}
    source = triton.compiler.ASTSource(softmax, types, {"BLOCK": 256, "PADDING": padding})
    # Every CUDA 12 driver takes PTX 8.0, and builds it for any GPU from sm_75 on.
    kernel = triton.compile(source, GPUTarget("cuda", 75, 32), {"num_warps": 4, "ptx_version": 80})
    with open(path, "w") as file:
        file.write(kernel.asm["ptx"])
    print(f"{path}: block: {32 * kernel.metadata.num_warps}, shared: {kernel.metadata.shared}")


write_ptx("softmax.ptx", float("-inf"))
# The bug: the lanes past the end of a row count as zeros, which have weight.
write_ptx("softmax-bug.ptx", 0.0)
