"""Stands in for a model: a configuration without weights, and layers that compute nothing."""

import json
import os
import sys
import tempfile
from typing import Any

import torch
from vllm.config import CacheConfig, KVTransferConfig, ModelConfig, ParallelConfig, SchedulerConfig, VllmConfig
from vllm.model_executor.layers.attention_layer_base import AttentionLayerBase
from vllm.model_executor.models.registry import ModelRegistry
from vllm.v1.attention.backend import AttentionBackend, MultipleOf

from .. import Mistake, Setup

CACHE_DTYPES = {"fp8_e4m3": "fp8", "fp8_e5m2": "fp8_e5m2", "uint8": "fp8"}


class Model(torch.nn.Module):
    """Has the methods by which vLLM recognizes a text generator. Nothing calls them."""

    supports_pp = True

    def __init__(self, vllm_config: VllmConfig, prefix: str = "") -> None: ...
    def embed_input_ids(self, input_ids: Any) -> None: ...
    def forward(self, input_ids: Any, positions: Any, intermediate_tensors: Any) -> None: ...
    def make_empty_intermediate_tensors(self, batch_size: int, dtype: Any, device: Any) -> None: ...
    def compute_logits(self, hidden_states: Any) -> None: ...


ModelRegistry.register_model("RunnerForCausalLM", Model)


class Backend(AttentionBackend):
    """An attention back end whose kernels take any block whole, as FlashAttention's do."""

    @staticmethod
    def get_name() -> str:
        return "RUNNER"

    @staticmethod
    def get_supported_kernel_block_sizes(kv_cache_spec: Any = None) -> list[Any]:
        return [MultipleOf(1)]


class Layer(AttentionLayerBase):
    def __init__(self, spec: Any, kv_cache: torch.Tensor) -> None:
        self.spec = spec
        self.kv_cache = kv_cache

    def get_attn_backend(self) -> type[AttentionBackend]:
        return Backend

    def get_kv_cache_spec(self, vllm_config: VllmConfig) -> Any:
        return self.spec


def is_mla(setup: Setup) -> bool:
    return setup.groups[0].planes == 1


def kinds_of_layer(setup: Setup) -> int:
    """Counts the kinds of layer. They alternate, so the model has this many layers for each layer of a cache."""
    return len(setup.groups) + bool(setup.states)


def make_config(setup: Setup, engine_id: str) -> VllmConfig:
    cache = setup.groups[0]
    # A prompt may have a token more than its cache, and one token is generated.
    longest = max(cache.seq_lens) + 2
    config = VllmConfig(
        model_config=_model_config(setup, longest),
        cache_config=CacheConfig(block_size=cache.tokens_per_block),
        parallel_config=ParallelConfig(
            tensor_parallel_size=setup.tp, pipeline_parallel_size=setup.pp, distributed_executor_backend="mp"
        ),
        scheduler_config=SchedulerConfig(
            max_model_len=longest, is_encoder_decoder=False, async_scheduling=False, max_num_batched_tokens=8192
        ),
        kv_transfer_config=_transfer_config(setup, engine_id),
    )
    config.parallel_config.rank = setup.rank

    # vLLM's CPU platform narrows these to suit its own kernels, and no kernel runs here.
    config.cache_config.block_size = cache.tokens_per_block
    config.cache_config.cache_dtype = CACHE_DTYPES.get(cache.dtype, "auto")
    config.cache_config.enable_prefix_caching = not setup.states
    config.scheduler_config.enable_chunked_prefill = True
    return config


def _model_config(setup: Setup, longest: int) -> ModelConfig:
    cache = setup.groups[0]
    query_heads = max(cache.heads, setup.tp)
    description = {
        "architectures": ["RunnerForCausalLM"],
        "model_type": "llama",
        "num_hidden_layers": cache.layers * kinds_of_layer(setup),
        "num_attention_heads": query_heads,
        "num_key_value_heads": cache.heads,
        "head_dim": cache.head_size,
        "hidden_size": query_heads * cache.head_size,
        "max_position_embeddings": longest,
    }
    if is_mla(setup):
        rotary = min(64, cache.head_size // 4 * 2)
        description |= {"model_type": "deepseek_v3", "kv_lora_rank": cache.head_size - rotary}
        description |= {"qk_rope_head_dim": rotary, "head_dim": rotary}

    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "config.json"), "w") as file:
            json.dump(description, file)
        dtype = torch.bfloat16 if cache.dtype in CACHE_DTYPES else cache.torch_dtype()
        config = ModelConfig(
            model=folder, dtype=dtype, max_model_len=longest, skip_tokenizer_init=True, enforce_eager=True
        )
    config.model = "runner"  # A handshake compares the models' names.
    return config


def _transfer_config(setup: Setup, engine_id: str) -> KVTransferConfig:
    options = setup.options
    extra = options.get("extra_config") or {}
    if not isinstance(extra, dict):
        raise Mistake("the option extra_config must be a map")
    if setup.expiry:
        extra = {"kv_lease_duration": setup.expiry, "push_registration_timeout": setup.expiry, **extra}
    return KVTransferConfig(
        kv_connector=options.get("connector") or "NixlConnector",
        kv_connector_module_path=importable_name(options.get("module")),
        kv_role="kv_producer" if setup.role == "prefill" else "kv_consumer",
        engine_id=engine_id,
        kv_port=setup.port,
        kv_connector_extra_config=extra,
        enable_permute_local_kv=options.get("enable_permute_local_kv") or False,
    )


def importable_name(module: str | None) -> str | None:
    """Takes a module's name, as vLLM does, or the path of a .py file."""
    if not module or not module.endswith(".py"):
        return module
    if not os.path.isfile(module):
        raise Mistake(f"the option module names {module}, and there is no such file")
    folder, file = os.path.split(os.path.abspath(module))
    if folder not in sys.path:
        sys.path.insert(0, folder)
    return file.removesuffix(".py")
