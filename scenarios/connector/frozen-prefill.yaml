name: connector/frozen-prefill
description: A prefill rank is frozen for a while. Whenever decode is told of an arrival, every row must be there.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  warm: [false, true]
  tp:
    - {name: 1-to-1, prefill: 1, decode: 1, if_refused: fail}
    - {name: 2-to-1, prefill: 2, decode: 1, if_refused: skip}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tp: $(tp.prefill), lens: [300], if_refused: $(tp.if_refused)}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", tp: $(tp.decode), lens: [300], if_refused: $(tp.if_refused)}}
    as: decode
  - include: {file: _warm-up.yaml, with: {from: prefill, to: decode}}
  - connector.transfer: {from: prefill.instance, to: decode.instance, wait: false}
    as: request
  - proc.kill: {name: prefill$(tp.prefill - 1), signal: stop}
  - connector.wait: {request: request}
    timeout: 1s
    error: [ok, timeout, peer_lost]
    as: early
  - if: early.error == "ok"
    steps:
      - each: {target: $(decode.caches)}
        name: an early arrival is whole
        compare: {actual: target, expected: {model: 1}}
  - proc.kill: {name: prefill$(tp.prefill - 1), signal: cont}
  - include: {file: _exact-or-failed.yaml, with: {request: request, to: decode}}
  - connector.wait: {request: request, side: prefill}
  - name: the next request is served
    include: {file: _next.yaml, with: {from: prefill, to: decode}}
