name: connector/leaks
description: After many requests, an instance remembers hardly any of them, and has no more open files.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  ending: [arrival, abort, abort-both]
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", lens: [40, 9, 17, 33], expiry: 3s, if_refused: fail}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", lens: [40, 9, 17, 33], expiry: 3s, if_refused: fail}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
  - each: {process: [prefill0, decode0]}
    proc: $(process)
    proc.usage:
    as: before
  - repeat:
      times: 25
      steps:
        - connector.transfer: {from: prefill.instance, to: decode.instance, wait: false}
          as: request
        - if: ending == "arrival"
          connector.wait: {request: request}
        - if: ending == "abort"
          steps:
            # A prefill that has not yet seen the request would miss the abort, and wait for the expiry.
            - connector.step: {instance: prefill.instance}
            - connector.abort: {request: request, side: decode}
        - if: ending == "abort-both"
          steps:
            - connector.abort: {request: request, side: prefill}
            - connector.step: {instance: decode.instance}
            - connector.abort: {request: request, side: decode}
        - connector.wait: {request: request, side: prefill}
  - each: {side: [prefill, decode]}
    steps:
      - connector.step: {instance: side.instance, times: 3}
      - connector.audit: {instance: side.instance}
        as: audit
      - assert: audit.ended > 100 && audit.remembered <= 8
        name: the stack forgets the requests that have ended
  - each: {i: [0, 1]}
    proc: $(["prefill0", "decode0"][i])
    steps:
      - proc.usage:
        as: after
      - assert: after.descriptors <= before[i].descriptors + 8
