name: connector/lost-decode
description: >-
  Decode is killed with a request under way, and starts again. Prefill must get its blocks back, and serve the next
  request.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", lens: [300], expiry: 3s, if_refused: fail}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", lens: [300], expiry: 3s, if_refused: fail}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
  - connector.transfer: {from: prefill.instance, to: decode.instance, wait: false}
    as: request
  - proc.kill: {name: decode0}
  - connector.wait: {request: request, side: prefill}
  - include: {file: _open.yaml, with: {role: "decode", lens: [300], if_refused: fail}}
    as: restarted
  - include: {file: _next.yaml, with: {from: prefill, to: restarted}}
