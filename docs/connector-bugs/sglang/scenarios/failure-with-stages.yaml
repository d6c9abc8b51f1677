name: sglang-bugs/failure-with-stages
description: Decode has two pipeline stages, and a transfer fails. Only the first stage ends the request.
timeout: 30s
procs:
  prefill: {count: 2}
  decode: {count: 2}
steps:
  - each: {role: [prefill, decode], rank: [0, 1]}
    proc: $(role)$(rank)
    kv.cache: {seq_lens: [40], layout: [plane, layer, block, token, head], separate: [plane, layer], layers: 2,
               heads: 2, head_size: 64, tokens_per_block: 1, reserved_blocks: 1, shard: {pp: 2, rank: $(rank)}}
    as: caches
  - connector.open: {adapter: sglang, role: prefill, caches: "caches[0]", expiry: 2s}
    as: producer
  - connector.open: {adapter: sglang, role: decode, caches: "caches[1]", expiry: 2s}
    as: consumer
  - connector.transfer: {from: producer, to: consumer, wait: false}
    as: request
  - connector.abort: {request: request, side: prefill}
  - connector.wait: {request: request}
    error: peer_lost
