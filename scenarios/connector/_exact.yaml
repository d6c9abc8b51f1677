description: >-
  Sends every sequence from the instance `from` to the instance `to`. Each row must arrive,
  nothing else may change on either side, and both sides must get their blocks back.
vars:
  cached_tokens: 0
  # This is the model that prefill holds.
  sent: 1
steps:
  - connector.transfer: {from: from.instance, to: to.instance, cached_tokens: $(cached_tokens)}
    as: request
  - each: {target: $(to.caches)}
    compare: {actual: target, expected: {model: $(sent)}}
  - connector.wait: {request: request, side: prefill}
  # After the arrival there is nothing to abort, so this only waits.
  - name: decode gets its blocks back
    connector.abort: {request: request, side: decode}
  - each: {source: $(from.caches)}
    compare: {actual: source, expected: {model: $(sent)}}
