"""Scales each token's keys in place, in a paged cache of [layer][block][token][head][plane][dim]."""

import torch
import triton
import triton.language as tl


@triton.jit
def kernel(
    pool: tl.tensor,
    table: tl.tensor,
    scales: tl.tensor,
    length: int,
    layer_stride: int,
    TOKENS: tl.constexpr,
    HEADS: tl.constexpr,
    DIM: tl.constexpr,
) -> None:
    """One program scales one head of one block."""
    index, layer, head = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    slots = tl.arange(0, TOKENS)
    tokens = index * TOKENS + slots
    block = tl.load(table + index).to(tl.int64)
    rows = layer.to(tl.int64) * layer_stride + ((block * TOKENS + slots) * HEADS + head) * 2 * DIM
    keys = pool + rows[:, None] + tl.arange(0, DIM)[None, :]
    held = tokens < length
    scale = tl.load(scales + tokens, mask=held)
    scaled = tl.load(keys, mask=held[:, None]).to(tl.float32) * scale[:, None]
    tl.store(keys, scaled.to(tl.float16), mask=held[:, None])


def scale_keys(pool: torch.Tensor, table: torch.Tensor, scales: torch.Tensor, bug: int = 0) -> None:
    layers, _, tokens, heads, _, dim = pool.shape
    blocks = len(scales) // tokens if bug else triton.cdiv(len(scales), tokens)
    kernel[(blocks, layers, heads)](pool, table, scales, len(scales), pool.stride(0), tokens, heads, dim)


def reference(pool: torch.Tensor, table: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    """Gives a copy of the whole pool, as scale_keys must leave it."""
    tokens = torch.arange(len(scales), device=pool.device)
    blocks, slots = table[0, tokens // pool.shape[2]].long(), tokens % pool.shape[2]
    want = pool.clone()
    keys = want[:, :, :, :, 0]
    keys[:, blocks, slots] = (keys[:, blocks, slots].float() * scales[:, None, None]).half()
    return want
