name: connector/abort-decode
description: >-
  Decode aborts a request, before or after its first step, and perhaps while prefill is frozen. Once it may reuse its
  blocks, nothing more is written to them.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  warm: [false, true]
  when: [queued, started, frozen]
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", lens: [300], expiry: 3s, if_refused: fail}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", lens: [300], expiry: 3s, if_refused: fail}}
    as: decode
  - include: {file: _warm-up.yaml, with: {from: prefill, to: decode}}
  - connector.transfer: {from: prefill.instance, to: decode.instance, wait: false}
    as: request
  - if: when == "frozen"
    steps:
      # With these steps, a prefill that pushes has seen the request.
      - connector.step: {instance: prefill.instance, times: 2}
      - proc.kill: {name: prefill0, signal: stop}
  - if: when != "queued"
    connector.step: {instance: decode.instance}
  - name: a stack may keep the blocks for as long as its peer is frozen
    connector.abort: {request: request, side: decode}
    timeout: 1s
    error: [ok, timeout]
    as: early
  - if: early.error == "ok"
    include: {file: _reuse.yaml, with: {side: decode, model: 9}}
  - if: when == "frozen"
    proc.kill: {name: prefill0, signal: cont}
  - if: early.error != "ok"
    steps:
      - connector.abort: {request: request, side: decode}
      - include: {file: _reuse.yaml, with: {side: decode, model: 9}}
  - connector.wait: {request: request, side: prefill}
  - each: {side: [prefill, decode]}
    connector.step: {instance: side.instance, times: 10}
  - each: {target: $(decode.caches)}
    name: the blocks still hold the other request
    compare: {actual: target, expected: {model: 9}}
  - name: the next request is served
    include: {file: _next.yaml, with: {from: prefill, to: decode}}
