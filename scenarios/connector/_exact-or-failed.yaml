description: Waits for `request`, which must end. The stack may report a failure, but a success must be exact in `to`.
steps:
  - connector.wait: {request: request}
    error: [ok, peer_lost]
    as: ending
  - if: ending.error == "ok"
    steps:
      - each: {target: $(to.caches)}
        name: a request that has arrived holds its own rows
        compare: {actual: target, expected: {model: 1}}
