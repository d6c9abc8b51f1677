name: sglang-bugs/leak-after-abort
description: Prefill aborts a request before decode has sent its pages, and then keeps them for ever.
vars: {backend: nixl}
procs: {decode: {}}
steps:
  - kv.cache: &model
      seq_lens: [40]
      layout: [plane, layer, block, token, head]
      separate: [plane, layer]
      heads: 2
      head_size: 64
      tokens_per_block: 16
      reserved_blocks: 1
    as: source
  - kv.cache: *model
    proc: decode
    as: target
  - connector.open: {adapter: sglang, options: {backend: $(backend)}, role: prefill, caches: source}
    as: producer
  - connector.open: {adapter: sglang, options: {backend: $(backend)}, role: decode, caches: target}
    as: consumer
  - connector.transfer: {from: producer, to: consumer}
  - repeat:
      times: 20
      steps:
        - connector.transfer: {from: producer, to: consumer, wait: false}
          as: request
        - connector.abort: {request: request, side: prefill}
        - connector.step: {instance: consumer}
        - connector.abort: {request: request, side: decode}
  - connector.audit: {instance: producer}
    as: audit
  - assert: audit.remembered <= 8
