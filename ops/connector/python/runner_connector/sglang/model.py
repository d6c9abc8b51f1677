"""Describes the caches to SGLang, as a model's configuration without weights and a server's arguments."""

import json
import math
import os
from typing import Any

from sglang.srt.server_args import ServerArgs

from .. import Cache, Lacking, Mistake, Refused, Setup
from . import network
from .options import Options

DTYPES = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32"}
CACHE_DTYPES = ("fp8_e4m3", "fp8_e5m2")

# A convolution of width 4 keeps its last 3 inputs.
CONVOLUTION_ROWS = 3

VOCABULARY = 2**31


class Model:
    """Sorts the caches into SGLang's kinds of layer. The kinds alternate in the model, full attention first."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.first = setup.groups[0]
        # full and windowed are indices of setup.groups, or None. SGLang pages a window only in a model that also
        # has full attention. So if full is None, the model gets such layers in SGLang's own memory.
        self.full = _only([i for i, cache in enumerate(setup.groups) if not cache.window])
        self.windowed = _only([i for i, cache in enumerate(setup.groups) if cache.window])
        self.window = 0 if self.windowed is None else setup.groups[self.windowed].window
        self.is_mla = self.first.planes == 1
        self.kinds = 1 + bool(self.window) + bool(setup.states)
        self.own_layers = range(self.first.own_layers.start * self.kinds, self.first.own_layers.stop * self.kinds)
        self.page_size = self.first.tokens_per_block
        # SGLang wants room for some tokens after a prompt.
        self.context_length = max(self.first.seq_lens) + 16
        self._check()

    def _check(self) -> None:
        if self.is_mla + self.kinds > 2:
            raise Lacking("the adapter for SGLang takes only one of MLA, a window and Mamba layers")
        if self.is_mla and self.first.heads > 1:
            raise Refused("SGLang has a cache of one plane only for MLA, which has one head")
        if self.first.dtype not in (*DTYPES, *CACHE_DTYPES):
            raise Lacking(f"the adapter for SGLang takes no cache in {self.first.dtype}")
        for cache in self.setup.groups:
            if cache.tokens_per_block != self.page_size:
                raise Refused("SGLang has one page size for all layers")
            if _rows(cache) != _rows(self.first):
                raise Lacking("the adapter for SGLang takes only groups of layers with the same heads and rows")
        for cache in self.setup.groups + self.setup.states:
            if cache.layers != self.first.layers:
                raise Lacking("the adapter for SGLang takes only groups with the same number of layers")
            if any(0 in blocks for blocks in cache.table):
                raise Refused("SGLang keeps page 0 for padding (give the caches reserved_blocks: 1)")

    def describe(self) -> dict[str, Any]:
        """Gives the model's config.json."""
        cache = self.first
        query_heads = math.lcm(cache.heads, self.setup.tp)
        description = {
            "architectures": ["LlamaForCausalLM"],
            "model_type": "llama",
            "vocab_size": VOCABULARY,
            "num_hidden_layers": cache.layers * self.kinds,
            "num_attention_heads": query_heads,
            "num_key_value_heads": cache.heads,
            "head_dim": cache.head_size,
            "hidden_size": query_heads * cache.head_size,
            "max_position_embeddings": self.context_length,
            "dtype": DTYPES.get(cache.dtype, "bfloat16"),
        }
        if self.is_mla:
            rotary = min(64, cache.head_size // 4 * 2)
            description |= {"architectures": ["DeepseekV3ForCausalLM"], "model_type": "deepseek_v3"}
            description |= {"kv_lora_rank": cache.head_size - rotary, "qk_rope_head_dim": rotary}
        if self.window:
            description |= {"is_hybrid_swa": True, "hybrid_layer_pattern": [0, 1] * cache.layers}
            description |= {"sliding_window": self.window}
        if self.setup.states:
            description |= _describe_mamba(self.setup.states)
        return description

    def server_args(self, folder: str, options: Options) -> ServerArgs:
        setup = self.setup
        with open(os.path.join(folder, "config.json"), "w") as file:
            json.dump(self.describe(), file)
        takes_prefixes = setup.role == "decode" and options.decode_radix_cache and not setup.states
        return ServerArgs(
            model_path=folder,
            served_model_name="runner",
            skip_tokenizer_init=True,
            grammar_backend="none",
            device="cpu",
            attention_backend="torch_native",
            dtype=DTYPES.get(self.first.dtype, "bfloat16"),
            kv_cache_dtype=self.first.dtype if self.first.dtype in CACHE_DTYPES else "auto",
            page_size=self.page_size,
            tp_size=setup.tp,
            pp_size=setup.pp,
            max_running_requests=len(self.first.seq_lens),
            max_mamba_cache_size=setup.states[0].blocks - 1 if setup.states else None,
            chunked_prefill_size=options.chunked_prefill_size,
            disable_overlap_schedule=True,
            disable_radix_cache=not takes_prefixes,
            host=network.LOOPBACK,
            disaggregation_mode=setup.role,
            disaggregation_transfer_backend=options.backend,
            disaggregation_bootstrap_port=setup.port,
            disaggregation_decode_enable_radix_cache=takes_prefixes,
            disaggregation_decode_extra_slots=0,
            disaggregation_decode_retraction_backup="cpu_tensor",
            num_reserved_decode_tokens=0,
        )


def _only(groups: list[int]) -> int | None:
    if len(groups) > 1:
        raise Lacking("the adapter for SGLang takes one group of full attention, and one with a window")
    return groups[0] if groups else None


def _rows(cache: Cache) -> tuple[int, int, int, str]:
    return cache.heads, cache.planes, cache.head_size, cache.dtype


def _describe_mamba(parts: list[Cache]) -> dict[str, Any]:
    """Describes Nemotron-H, a model with Mamba 2 layers."""
    if len(parts) == 2:
        raise Lacking("the adapter for SGLang takes no Mamba 1 layers")
    if len(parts) != 4:
        raise Mistake("a state has the parts x and ssm in Mamba 1, and x, B, C and ssm in Mamba 2")
    x, b, c, ssm = parts
    if any(part.head_size % CONVOLUTION_ROWS for part in (x, b, c)):
        raise Mistake(f"the rows of x, B and C hold {CONVOLUTION_ROWS} inputs for each channel")
    if any(part.dtype not in DTYPES for part in parts):
        raise Refused(f"SGLang keeps a Mamba state in one of {', '.join(DTYPES.values())}")
    os.environ["SGLANG_MAMBA_CONV_DTYPE"] = DTYPES[x.dtype]
    return {
        "architectures": ["NemotronHForCausalLM"],
        "model_type": "nemotron_h",
        "hybrid_override_pattern": "*M" * x.layers,
        "mamba_num_heads": x.heads,
        "mamba_head_dim": x.head_size // CONVOLUTION_ROWS,
        "n_groups": b.heads,
        "ssm_state_size": b.head_size // CONVOLUTION_ROWS,
        "mamba_ssm_dtype": DTYPES[ssm.dtype],
    }
