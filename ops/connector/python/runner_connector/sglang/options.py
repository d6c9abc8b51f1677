"""Checks the options that options.yml lists."""

import dataclasses
from typing import Any

from .. import Mistake


@dataclasses.dataclass
class Options:
    backend: str = "nixl"
    interface: str = ""
    # This is SGLang's default on an H100.
    chunked_prefill_size: int = 8192
    decode_radix_cache: bool = True


def parse(given: dict[str, Any]) -> Options:
    options = Options(**{name: value for name, value in given.items() if value is not None})
    if options.backend not in ("nixl", "mooncake"):
        raise Mistake("the option backend must be nixl or mooncake")
    if not isinstance(options.interface, str):
        raise Mistake("the option interface must be the name of a network interface")
    if options.interface and options.backend != "mooncake":
        raise Mistake("the option interface is only for the backend mooncake")
    if type(options.chunked_prefill_size) is not int or options.chunked_prefill_size < 1:
        raise Mistake("the option chunked_prefill_size must be a positive number of tokens")
    if not isinstance(options.decode_radix_cache, bool):
        raise Mistake("the option decode_radix_cache must be true or false")
    return options
