"""A Triton kernel that copies, for py.bench and for Triton's own timer."""

import torch
import triton
import triton.language as tl
import triton.testing

BLOCK = 4096


@triton.jit
def kernel(to: tl.tensor, source: tl.tensor, BLOCK: tl.constexpr) -> None:
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(to + offsets, tl.load(source + offsets))


def copy(to: torch.Tensor, source: torch.Tensor) -> None:
    kernel[(len(source) // BLOCK,)](to, source, BLOCK)


def do_bench(to: torch.Tensor, source: torch.Tensor) -> float:
    """Gives the median time, in microseconds."""
    return 1000 * triton.testing.do_bench(lambda: copy(to, source), return_mode="median")
