# The adapter's options, which docs/reference/sglang.md explains. An option with `trust` needs --trust.
backend: {}
interface: {trust: lets Mooncake listen on every address of the machine}
chunked_prefill_size: {}
decode_radix_cache: {}
