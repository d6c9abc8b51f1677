"""Drives any KV connector of vLLM, through vLLM's own scheduler and its own hooks around a forward pass."""

import importlib
import importlib.util
import os
from typing import Any

from .. import Lacking, Setup, stacks

TESTED = ("0.33.0",)

DEFAULTS = {
    # NixlConnector asks for this layout, LBHNC, and 16 is the block size on NVIDIA's GPUs.
    "layout": ["layer", "block", "head", "token", "plane"],
    "tokens_per_block": 16,
    "shared_pages": True,
    # These are the other values of VLLM_KV_CACHE_LAYOUT.
    "other_layouts": {
        "LBNHC": ["layer", "block", "token", "head", "plane"],
        "BLHNC": ["block", "layer", "head", "token", "plane"],
        "BLNHC": ["block", "layer", "token", "head", "plane"],
        "BHLNC": ["block", "head", "layer", "token", "plane"],
        "LHBNC": ["layer", "head", "block", "token", "plane"],
    },
    # The hunt draws these too.
    "other_options": {"connector": ["NixlPushConnector"], "enable_permute_local_kv": [True]},
}

ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_NIXL_SIDE_CHANNEL_HOST": "127.0.0.1",
    # NixlConnector insists on this order of a Mamba state's convolution.
    "VLLM_SSM_CONV_STATE_LAYOUT": "DS",
}

# These are set only if the user has not set them.
DEFAULT_ENVIRONMENT = {
    "VLLM_LOGGING_LEVEL": "WARNING",
    # vLLM sets this itself, unless NIXL has been imported before it.
    "UCX_RCACHE_MAX_UNRELEASED": "1024",
    "NIXL_LOG_LEVEL": "WARN",
    "OMP_NUM_THREADS": "1",
}


def version() -> str:
    return stacks.installed_version("vllm", "vLLM")


def load(options: dict[str, Any], on_gpu: bool) -> None:
    os.environ.update(ENVIRONMENT)
    for name, value in DEFAULT_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if not on_gpu:
        os.environ["VLLM_TARGET_DEVICE"] = "cpu"
    if (options.get("connector") or "Nixl").startswith("Nixl"):
        stacks.installed_version("nixl", "NIXL")
    stacks.load_nixl_first()
    if importlib.util.find_spec("nixl"):
        stacks.let_nixl_sleep()
    importlib.import_module(f"{__name__}.rank").import_connector(options)

    from vllm.platforms import current_platform

    if (current_platform.device_type == "cpu") == on_gpu:
        raise Lacking(f"vLLM runs on {current_platform.device_type} in this process, and the caches lie elsewhere")


def Rank(setup: Setup) -> Any:
    """Makes a rank.Rank. That module imports the stack, so it can be imported only after load has run."""
    return importlib.import_module(f"{__name__}.rank").Rank(setup)
