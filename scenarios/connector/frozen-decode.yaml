name: connector/frozen-decode
description: >-
  Decode is frozen for a while, or until the request expires. If prefill may reuse its blocks meanwhile, decode must
  not take their new rows for a success.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  until: [soon, expiry]
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include:
      file: _open.yaml
      with: {role: "prefill", lens: [300], expiry: "$(until == 'soon' ? '0s' : '3s')", if_refused: fail}
    as: prefill
  - include:
      file: _open.yaml
      with: {role: "decode", lens: [300], expiry: "$(until == 'soon' ? '0s' : '3s')", if_refused: fail}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
  - include: {file: _reuse.yaml, with: {side: decode, model: 7}}
  - connector.transfer: {from: prefill.instance, to: decode.instance, wait: false}
    as: request
  - proc.kill: {name: decode0, signal: stop}
  - connector.wait: {request: request, side: prefill}
    timeout: "$(until == 'soon' ? '1s' : '30s')"
    error: "$(until == 'soon' ? ['ok', 'timeout'] : ['ok'])"
    as: freeing
  - if: freeing.error == "ok"
    include: {file: _reuse.yaml, with: {side: prefill, model: 9}}
  - proc.kill: {name: decode0, signal: cont}
  - include: {file: _exact-or-failed.yaml, with: {request: request, to: decode}}
  - connector.wait: {request: request, side: prefill}
  - name: the next request is served
    include: {file: _next.yaml, with: {from: prefill, to: decode}}
