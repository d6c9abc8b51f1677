"""Has SGLang build its pools, checks their tensors' strides, and points the tensors at the caches' memory."""

import os
import types
from typing import Any

import torch
from sglang.srt.configs.model_config import ModelConfig
from sglang.srt.mem_cache.kv_cache_configurator import KVCacheConfigurator
from sglang.srt.model_executor.model_runner_components.layer_setup import resolve_layer_indices
from sglang.srt.runtime_context import get_parallel, get_server_args
from sglang.srt.speculative.spec_info import SpeculativeAlgorithm

from .. import Cache
from . import complaints
from .model import Model


class Pools:
    """SGLang's pools and allocator, over one rank's caches."""

    def __init__(self, model: Model, config: ModelConfig) -> None:
        setup = model.setup
        first = model.first
        has_heads_first = first.layout.index("head") < first.layout.index("token")
        uses_hnd = has_heads_first and model.page_size > 1 and first.heads > 1
        os.environ["SGLANG_USE_HND_KVCACHE"] = str(int(uses_hnd))

        # The allocator is also told of spare pages with no memory behind them. They hold the tokens before a window,
        # and let the scheduler admit all requests at once.
        spare = sum(tokens // model.page_size + 4 for tokens in first.seq_lens) + 16
        full_pages = spare if model.full is None else setup.groups[model.full].blocks - 1
        window_pages = 0 if model.windowed is None else setup.groups[model.windowed].blocks - 1
        builder = _configurator(model, config)
        self.requests = builder._build_req_to_token_pool(max_num_reqs=len(first.seq_lens))
        common = {"is_dsv4_model": False, "req_to_token_pool": self.requests}
        sizes = _sizes(model, full_pages, window_pages)
        self.kv = builder._build_token_to_kv_pool(sizes=sizes, is_dsa_model=False, **common)
        self.sizes = _sizes(model, full_pages + spare, window_pages + spare)
        self.allocator = builder._build_token_to_kv_pool_allocator(
            sizes=self.sizes, token_to_kv_pool=self.kv, token_to_kv_pool_allocator=None, **common
        )

        if model.full is not None:
            _move_attention(self.kv.full_kv_pool if model.kinds > 1 else self.kv, setup.groups[model.full])
        if model.windowed is not None:
            _move_attention(self.kv.swa_kv_pool, setup.groups[model.windowed])
        if setup.states:
            state = self.requests.mamba_pool.mamba_cache
            _move_state("the convolution's state", state.conv[0], setup.states[:3])
            _move_state("the SSM's state", state.temporal, setup.states[3:])


def _configurator(model: Model, config: ModelConfig) -> KVCacheConfigurator:
    stage = types.SimpleNamespace(start_layer=model.own_layers.start, end_layer=model.own_layers.stop)
    return KVCacheConfigurator(
        device="cpu",
        gpu_id=0,
        attn_dp_size=1,
        pp_size=model.setup.pp,
        pp_group=get_parallel().pp_group,
        model=stage,
        model_config=config,
        server_args=get_server_args(),
        kv_cache_dtype=model.first.torch_dtype(),
        model_dtype=config.dtype,
        page_size=model.page_size,
        sliding_window_size=model.window or None,
        spec_algorithm=SpeculativeAlgorithm.NONE,
        is_draft_worker=False,
        post_capture_kv_active=False,
        spec_aux_config=None,
        is_hybrid_swa=config.is_hybrid_swa,
        is_hybrid_swa_compress=False,
        use_mla_backend=model.is_mla,
        layer_info=resolve_layer_indices(model=stage, model_config=config, is_draft_worker=False),
        forward_stream=None,
        req_to_token_pool=None,
        token_to_kv_pool_allocator=None,
        memory_pool_config=None,
    )


def _sizes(model: Model, full_pages: int, window_pages: int) -> Any:
    return types.SimpleNamespace(
        max_total_num_tokens=full_pages * model.page_size,
        full_max_total_num_tokens=full_pages * model.page_size,
        swa_max_total_num_tokens=window_pages * model.page_size,
    )


def _move_attention(pool: Any, cache: Cache) -> None:
    planes = [pool.kv_buffer] if cache.planes == 1 else [pool.k_buffer, pool.v_buffer]
    shape = (cache.blocks, cache.tokens_per_block, len(cache.own_heads), cache.head_size)
    for plane, tensors in enumerate(planes):
        if len(tensors) != len(cache.own_layers):
            raise _disagreement(f"it has {len(tensors)} layers, and the cache {len(cache.own_layers)}")
        for layer, tensor in enumerate(tensors):
            # A tensor is [page][head][token][row] for HND, and else [token of any page][head][row].
            view = tensor.transpose(1, 2) if tensor.dim() == 4 else tensor.unflatten(0, (-1, cache.tokens_per_block))
            if tuple(view.shape) != shape:
                raise _disagreement(f"a layer has the shape {tuple(view.shape)}, and the cache {shape}")
            for dimension, axis in enumerate(("block", "token", "head")):
                _confirm_stride(view, dimension, axis, cache)
            _move(tensor, cache, *cache.locate(layer, block=0, plane=plane))


def _move_state(name: str, tensor: torch.Tensor, parts: list[Cache]) -> None:
    """Takes a tensor of [layer][slot], where a slot holds the parts one after the other."""
    first = parts[0]
    start = first.tensor().data_ptr()
    offset = 0
    for part in parts:
        if tuple(tensor.shape[:2]) != (len(part.own_layers), part.blocks):
            raise _disagreement(f"{name} has {tensor.shape[0]} layers of {tensor.shape[1]} slots")
        _confirm_stride(tensor, 0, "layer", part)
        _confirm_stride(tensor, 1, "block", part)
        has_gaps = len(part.own_heads) > 1 and part.strides["head"] != part.row_bytes
        if has_gaps or part.tensor().data_ptr() != start + offset:
            raise _disagreement(f"it keeps the parts and the heads of {name} together")
        offset += len(part.own_heads) * part.row_bytes
    if offset != tensor[0, 0].nbytes:
        raise _disagreement(f"{name} has {tensor[0, 0].nbytes} bytes, and the caches {offset}")
    _move(tensor, first, 0, 0)


def _confirm_stride(view: torch.Tensor, dimension: int, axis: str, cache: Cache) -> None:
    stride = view.stride(dimension) * view.element_size()
    if view.shape[dimension] > 1 and stride != cache.strides[axis]:
        raise _disagreement(f"its {axis} stride is {stride} bytes, and the cache's {cache.strides[axis]}")


def _move(tensor: torch.Tensor, cache: Cache, pool: int, offset: int) -> None:
    """Gives a tensor the cache's memory. It keeps its shape and its strides."""
    memory = cache.tensor(pool)[offset : offset + tensor.nbytes]
    if len(memory) < tensor.nbytes:
        raise _disagreement(f"a tensor has {tensor.nbytes} bytes, and the cache's pool only {len(memory)}")
    tensor.set_(memory.view(tensor.dtype).as_strided(tensor.shape, tensor.stride()))


def _disagreement(detail: str) -> Exception:
    return complaints.refused(f"SGLang lays its cache out otherwise: {detail}")
