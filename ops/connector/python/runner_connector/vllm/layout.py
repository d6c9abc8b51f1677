"""Has vLLM make its tensors as views of the runner's memory, and checks that both agree on every stride."""

import os
from typing import Any

import torch
import vllm
from vllm.config import VllmConfig
from vllm.v1 import kv_cache_interface as specs
from vllm.v1.attention.backends.registry import MambaAttentionBackendEnum
from vllm.v1.attention.backends.utils import get_supported_kv_cache_layouts, resolve_kv_cache_layout
from vllm.v1.core.kv_cache_planning import get_kv_cache_config_from_groups, get_kv_cache_groups
from vllm.v1.core.single_type_kv_cache_manager import register_all_kvcache_specs

from .. import Cache, Lacking, Mistake, Refused, Setup
from . import TESTED, model

LETTERS = {"layer": "L", "block": "B", "head": "H", "token": "N"}

# A convolution of width 4 keeps its last 3 inputs.
CONVOLUTION_ROWS = 3


class Plan:
    """vLLM's view of one rank's caches."""

    def __init__(self, setup: Setup, config: VllmConfig) -> None:
        self.setup = setup
        _check_caches(setup, config)
        # places maps a layer's name to its kind, and to its index among this rank's layers of that kind.
        # The kind is an index of setup.groups, or len(setup.groups) for a Mamba layer.
        self.places: dict[str, tuple[int, int]] = {}
        kinds = [_attention_spec(cache) for cache in setup.groups]
        if setup.states:
            kinds.append(_mamba_spec(setup.states, config, kinds[0].page_size_bytes))
        for index, layer in enumerate(setup.groups[0].own_layers):
            for kind in range(len(kinds)):
                self.places[f"model.layers.{layer * len(kinds) + kind}.attn"] = (kind, index)
        self.specs = {name: kinds[kind] for name, (kind, _) in self.places.items()}

        register_all_kvcache_specs(config)
        os.environ["VLLM_KV_CACHE_LAYOUT"] = _layout_name(setup.groups[0])
        supported = [layout.name for layout in get_supported_kv_cache_layouts([model.Backend])]
        self.layout = resolve_kv_cache_layout(config, [supported], self.specs.values())
        config.cache_config.num_gpu_blocks_override = setup.groups[0].blocks
        groups = get_kv_cache_groups(config, dict(self.specs))
        self.kv_cache_config = get_kv_cache_config_from_groups(config, groups, 0)
        self.kv_cache_config.kv_cache_layout = self.layout.name
        config.cache_config.num_gpu_blocks = self.kv_cache_config.num_blocks

        self.views = self._make_views()
        for name, view in self.views.items():
            self._confirm(name, view)

    def kind_of_group(self, group: Any) -> int:
        kinds = {self.places[name][0] for name in group.layer_names}
        if len(kinds) > 1:
            raise Refused("vLLM gives these groups of layers one block table")
        return kinds.pop()

    def _make_views(self) -> dict[str, torch.Tensor]:
        raw = self.setup.groups[0].tensor().view(torch.int8)
        plan = self.kv_cache_config
        group_specs = {name: group.kv_cache_spec for group in plan.kv_cache_groups for name in group.layer_names}
        views: dict[str, torch.Tensor] = {}
        for tensor in plan.kv_cache_tensors:
            spec = group_specs[tensor.layers[0]]
            if spec != self.specs[tensor.layers[0]] or tensor.size > len(raw):
                raise _disagreement(f"it plans {tensor.size} bytes in blocks of {spec.block_size} tokens")
            made = specs.create_kv_cache_views(raw, spec, plan.num_blocks, self.layout, tensor)
            views.update(zip(tensor.layers, made, strict=True))
        return views

    def _confirm(self, name: str, view: torch.Tensor) -> None:
        """Compares a layer's tensor, which is [block][head][token][K and V], with the cache's own addresses."""
        kind, layer = self.places[name]
        if kind == len(self.setup.groups):
            # A state's page holds its parts one after the other.
            offset = 0
            for part in self.setup.states:
                _confirm_row(name, view[:, 0, 0, offset:], part, layer, {"block": 0})
                size = len(part.own_heads) * part.row_bytes
                if len(part.own_heads) > 1 and part.strides["head"] != part.row_bytes:
                    raise _disagreement("it keeps the heads of a state's part together")
                offset += size
            return

        cache = self.setup.groups[kind]
        shape = (cache.blocks, len(cache.own_heads), cache.tokens_per_block, cache.planes * cache.head_size)
        if tuple(view.shape) != shape:
            raise _disagreement(f"{name} has the shape {tuple(view.shape)}, and the cache {shape}")
        by_plane = view.unflatten(3, (cache.planes, cache.head_size))
        _confirm_row(name, by_plane, cache, layer, {"block": 0, "head": 1, "token": 2, "plane": 3})


def _confirm_row(name: str, view: torch.Tensor, cache: Cache, layer: int, dimensions: dict[str, int]) -> None:
    """Confirms where a layer's first row lies, and the stride of each axis that has several rows."""
    pool, offset = cache.locate(layer, block=0)
    distance = view.data_ptr() - (cache.tensor(pool).data_ptr() + offset)
    if distance:
        raise _disagreement(f"{name} starts {distance} bytes from the cache's layer")
    for axis, dimension in dimensions.items():
        stride = view.stride(dimension) * view.element_size()
        if view.shape[dimension] > 1 and stride != cache.strides[axis]:
            raise _disagreement(f"its {axis} stride is {stride} bytes, and the cache's {cache.strides[axis]}")


def _disagreement(detail: str) -> Exception:
    words = f"vLLM lays its cache out otherwise: {detail}"
    if vllm.__version__ in TESTED:
        return Refused(words)
    return Lacking(f"the adapter may not fit vLLM {vllm.__version__}, since {words}")


def _check_caches(setup: Setup, config: VllmConfig) -> None:
    first = setup.groups[0]
    for cache in setup.groups + setup.states:
        if cache.separate:
            raise Refused("vLLM keeps all its layers in one allocation")
        if cache.layers != first.layers:
            raise Refused("vLLM's groups of layers are of one size")
        if any(0 in blocks for blocks in cache.table):
            raise Refused("vLLM keeps block 0 for itself (give the caches reserved_blocks: 1)")
    kinds = model.kinds_of_layer(setup)
    start, end = config.model_config.get_layers_start_end_indices(config.parallel_config)
    if (start, end) != (first.own_layers.start * kinds, first.own_layers.stop * kinds):
        raise Refused(f"vLLM gives this stage the layers {start} to {end - 1}")


def _layout_name(cache: Cache) -> str:
    if cache.planes == 2 and cache.layout[-1] != "plane":
        raise Refused("vLLM keeps a head's K and V together, so its layouts end in plane")
    return "".join(LETTERS.get(axis, "") for axis in cache.layout) + "C"


def _attention_spec(cache: Cache) -> Any:
    dtype = torch.uint8 if cache.dtype in model.CACHE_DTYPES else cache.torch_dtype()
    shape = {
        "block_size": cache.tokens_per_block,
        "num_kv_heads": len(cache.own_heads),
        "head_size": cache.head_size,
        "dtype": dtype,
    }
    if cache.planes == 1 and cache.heads > 1:
        raise Refused("vLLM has a cache of one plane only for MLA, which has one head")
    if not cache.window:
        return specs.MLAAttentionSpec(**shape) if cache.planes == 1 else specs.FullAttentionSpec(**shape)
    # vLLM's window also counts the token that is being computed, which the cache does not hold yet.
    windowed = specs.SlidingWindowMLASpec if cache.planes == 1 else specs.SlidingWindowSpec
    return windowed(**shape, sliding_window=cache.window + 1)


def _mamba_spec(parts: list[Cache], config: VllmConfig, page_bytes: int) -> Any:
    if len(parts) not in (2, 4):
        raise Mistake("a state has the parts x and ssm in Mamba 1, and x, B, C and ssm in Mamba 2")
    *convolution, ssm = parts
    if any(part.head_size % CONVOLUTION_ROWS for part in convolution):
        raise Mistake(f"the rows of x, B and C hold {CONVOLUTION_ROWS} inputs for each channel")
    head_channels = convolution[0].head_size // CONVOLUTION_ROWS
    channels = sum(len(part.own_heads) * part.head_size for part in convolution) // CONVOLUTION_ROWS
    state_size = ssm.head_size // head_channels
    if len(parts) == 2:
        kind = MambaAttentionBackendEnum.MAMBA1
        ssm_shape: tuple[int, ...] = (channels, state_size)
    else:
        kind = MambaAttentionBackendEnum.MAMBA2
        ssm_shape = (len(ssm.own_heads), head_channels, state_size)
    if sum(len(part.own_heads) * part.row_bytes for part in parts) > page_bytes:
        raise Refused("vLLM makes its attention blocks at least as large as a state")
    return specs.MambaSpec(
        block_size=config.model_config.max_model_len,
        shapes=((channels, CONVOLUTION_ROWS), ssm_shape),
        dtypes=(convolution[0].torch_dtype(), ssm.torch_dtype()),
        page_size_padded=page_bytes,
        mamba_type=kind,
    )
