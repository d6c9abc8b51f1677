"""Drives SGLang's prefill-decode disaggregation, through SGLang's own scheduler and its own event loop."""

import contextlib
import importlib
import importlib.util
import logging
import os
import warnings
from collections.abc import Iterator
from typing import Any

from .. import Lacking, Setup, stacks
from . import network
from .options import parse

TESTED = ("0.5.23",)

# Each layer has a tensor for K and another for V. On most of NVIDIA's GPUs, a page is one token.
DEFAULTS = {
    "layout": ["plane", "layer", "block", "token", "head"],
    "separate": ["plane", "layer"],
    "tokens_per_block": 1,
    "shared_pages": False,
    "other_options": {"chunked_prefill_size": [64, 128], "decode_radix_cache": [False]},
}

ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "SGLANG_HOST_IP": network.LOOPBACK,
    # Decode reaches prefill's bootstrap server over HTTP.
    "no_proxy": network.LOOPBACK,
    "MC_FORCE_TCP": "1",
    "MOONCAKE_PROTOCOL": "tcp",
    # Otherwise SGLang would look for a Rust compiler, to build its radix tree in Rust.
    "SGLANG_UNIFIED_RADIX_TREE_CORE_BACKEND": "python",
}

# These are set only if the user has not set them.
DEFAULT_ENVIRONMENT = {
    "NIXL_LOG_LEVEL": "WARN",
    "MC_LOG_LEVEL": "ERROR",
    "OMP_NUM_THREADS": "1",
    # SGLang asks for 8 threads on each prefill rank, with a UCX worker for each.
    "SGLANG_DISAGGREGATION_NIXL_BACKEND_PARAMS": '{"num_threads": "0"}',
}


def version() -> str:
    return stacks.installed_version("sglang", "SGLang")


def load(options: dict[str, Any], on_gpu: bool) -> None:
    chosen = parse(options)
    if on_gpu:
        raise Lacking("the adapter for SGLang takes only caches in host memory")
    if chosen.backend == "mooncake":
        network.mooncake_address(chosen.interface)
    if not importlib.util.find_spec(chosen.backend):
        raise Lacking(f"Python lacks the module {chosen.backend}, for SGLang's back end of that name")

    os.environ.update(ENVIRONMENT)
    for name, value in DEFAULT_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    stacks.load_nixl_first()
    # SGLang warns of each GPU kernel that it cannot load.
    with without_warnings():
        importlib.import_module(f"{__name__}.rank")
        importlib.import_module(f"{__name__}.transport").load(chosen.backend)


@contextlib.contextmanager
def without_warnings() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)


def Rank(setup: Setup) -> Any:
    """Makes a rank.Rank. That module imports the stack, so it can be imported only after load has run."""
    return importlib.import_module(f"{__name__}.rank").Rank(setup)
