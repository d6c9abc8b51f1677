name: connector/stalled-transfer
description: >-
  Prefill is frozen in the middle of a large transfer, and decode aborts the request. If decode may reuse its blocks
  meanwhile, the rest of the transfer must not land in them.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
vars:
  adapter: vllm
  options: {}
  # The request has 32 MiB, which is more than the sockets' buffers hold.
  rows: {planes: 2, head_size: 256, dtype: fp16}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tokens_per_block: 16, rows: $(rows), lens: [4096, 1]}}
    as: prefill
  - include:
      file: _open.yaml
      with: {role: "decode", tokens_per_block: 16, rows: $(rows), lens: [4096, 1], expiry: 3s}
    as: decode
  - connector.transfer: {from: prefill.instance, to: decode.instance, seqs: [1]}
  - connector.transfer: {from: prefill.instance, to: decode.instance, seqs: [0], wait: false}
    as: request
  - name: a transfer that prefill pushes begins while decode is frozen, so it cannot end
    steps:
      - connector.step: {instance: prefill.instance}
      - connector.step: {instance: decode.instance}
      - sleep: 300ms
      - proc.kill: {name: decode0, signal: stop}
      - connector.step: {instance: prefill.instance, times: 3}
      - sleep: 300ms
  - proc.kill: {name: prefill0, signal: stop}
  - proc.kill: {name: decode0, signal: cont}
  - name: a stack may keep the blocks for as long as its peer is frozen
    connector.abort: {request: request, side: decode}
    timeout: 5s
    error: [ok, timeout]
    as: early
  - if: early.error == "ok"
    include: {file: _reuse.yaml, with: {side: decode, model: 9}}
  - proc.kill: {name: prefill0, signal: cont}
  - if: early.error != "ok"
    steps:
      - connector.abort: {request: request, side: decode}
      - include: {file: _reuse.yaml, with: {side: decode, model: 9}}
  - connector.wait: {request: request, side: prefill}
  - sleep: 500ms
  - each: {target: $(decode.caches)}
    name: the blocks still hold the other request
    compare: {actual: target, expected: {model: 9}}
