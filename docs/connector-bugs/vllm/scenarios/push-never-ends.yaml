name: vllm-bugs/push-never-ends
description: With NixlPushConnector, prefill goes away before it has written. Decode's request then waits for ever.
timeout: 20s
procs: {prefill: {}, decode: {}}
steps:
  - kv.cache:
      <<: &model {seq_lens: [40], layout: [layer, block, head, token, plane], layers: 2, heads: 2, head_size: 64,
                  tokens_per_block: 16, reserved_blocks: 1}
      fill: {model: 1}
    proc: prefill
    as: source
  - kv.cache: *model
    proc: decode
    as: target
  - connector.open:
      <<: &push {adapter: vllm, options: {connector: NixlPushConnector}, expiry: 2s}
      role: prefill
      caches: source
    as: producer
  - connector.open: {<<: *push, role: decode, caches: target}
    as: consumer
  - connector.transfer: {from: producer, to: consumer}
  - connector.transfer: {from: producer, to: consumer, wait: false}
    as: request
  - proc.kill: {name: prefill}
  - connector.wait: {request: request}
    error: [ok, peer_lost]
