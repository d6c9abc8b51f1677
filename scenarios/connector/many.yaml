name: connector/many
description: Many requests are under way at once, and are waited for in the reverse order.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  tp:
    - {name: 1-to-2, prefill: 1, decode: 2}
    - {name: 2-to-1, prefill: 2, decode: 1}
vars:
  adapter: vllm
  options: {}
  lens: "$(map(0..23, 1 + # * 29 % 150))"
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tp: $(tp.prefill), lens: $(lens)}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", tp: $(tp.decode), lens: $(lens)}}
    as: decode
  - each: {seq: $(0..len(lens)-1)}
    connector.transfer: {from: prefill.instance, to: decode.instance, seqs: [$(seq)], wait: false}
    as: requests
  - each: {request: $(reverse(requests))}
    connector.wait: {request: request}
  - each: {target: $(decode.caches)}
    compare: {actual: target, expected: {model: 1}}
  - each: {request: $(requests)}
    connector.wait: {request: request, side: prefill}
  - each: {source: $(prefill.caches)}
    compare: {actual: source, expected: {model: 1}}
