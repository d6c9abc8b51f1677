description: >-
  Sends every sequence from the instance `from` to the instance `to`. Each row must arrive,
  nothing else may change on either side, and prefill must get its blocks back.
vars: {cached_tokens: 0}
steps:
  - connector.transfer: {from: from.instance, to: to.instance, cached_tokens: $(cached_tokens)}
    as: request
  - each: {target: $(to.caches)}
    compare: {actual: target, expected: {model: 1}}
  - connector.wait: {request: request, side: prefill}
  - each: {source: $(from.caches)}
    compare: {actual: source, expected: {model: 1}}
