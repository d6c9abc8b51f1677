name: connector/lost-prefill
description: >-
  Prefill is killed or shut down with a request under way, and starts again at the same address. The request must end,
  and the next must be exact.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  warm: [false, true]
  how: [killed, closed]
where: warm || how == "closed"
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
  - if: how == "killed"
    proc.kill: {name: prefill0}
  - if: how == "closed"
    steps:
      - connector.close: {instance: prefill.instance}
      - include: {file: _reuse.yaml, with: {side: prefill, model: 9}}
  - include: {file: _exact-or-failed.yaml, with: {request: request, to: decode}}
  - include: {file: _open.yaml, with: {role: "prefill", lens: [300], if_refused: fail}}
    as: restarted
  - include: {file: _next.yaml, with: {from: restarted, to: decode}}
