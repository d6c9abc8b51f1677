name: connector/abort-prefill
description: >-
  Prefill aborts a request, and then gives its blocks to another. Decode must not take that one's rows for a success.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  warm: [false, true]
  when: [queued, started]
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", lens: [300], if_refused: fail}}
    as: prefill
  # A stack need not tell decode of the abort, if the request expires there.
  - include: {file: _open.yaml, with: {role: "decode", lens: [300], expiry: 3s, if_refused: fail}}
    as: decode
  - include: {file: _warm-up.yaml, with: {from: prefill, to: decode}}
  - connector.transfer: {from: prefill.instance, to: decode.instance, wait: false}
    as: request
  - if: when == "started"
    steps:
      - connector.step: {instance: decode.instance}
      - connector.step: {instance: prefill.instance}
  - connector.abort: {request: request, side: prefill}
  - include: {file: _reuse.yaml, with: {side: prefill, model: 9}}
  - include: {file: _exact-or-failed.yaml, with: {request: request, to: decode}}
  - name: the next request is served
    include: {file: _next.yaml, with: {from: prefill, to: decode}}
