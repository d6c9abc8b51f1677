"""A Triton kernel that needs scratch memory, and the script that writes its PTX: python3 double.py"""

import os

os.environ["TRITON_DISABLE_LINE_INFO"] = "1"  # It would put this folder's path in the PTX.

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def double(x: tl.tensor, rows: tl.tensor, ROWS: tl.constexpr, COLUMNS: tl.constexpr) -> None:
    """Each program doubles ROWS rows. Triton keeps the program's TMA descriptor in scratch memory."""
    tensor = tl.make_tensor_descriptor(x, shape=[rows, COLUMNS], strides=[COLUMNS, 1], block_shape=[ROWS, COLUMNS])
    corner = [tl.program_id(0) * ROWS, 0]
    tensor.store(corner, 2 * tensor.load(corner))


types = {"x": "*fp32", "rows": "i32", "ROWS": "constexpr", "COLUMNS": "constexpr"}
source = triton.compiler.ASTSource(double, types, {"ROWS": 8, "COLUMNS": 32})
kernel = triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": 4, "ptx_version": 86})
with open("double.ptx", "w") as file:
    file.write(kernel.asm["ptx"])
for name in ["num_warps", "shared", "global_scratch_size", "global_scratch_align", "profile_scratch_size"]:
    print(f"{name}: {getattr(kernel.metadata, name)}")
