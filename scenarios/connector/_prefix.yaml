description: Gives decode the first `tokens` tokens, as an earlier request would, and has the stack send the rest.
steps:
  - each: {source: $(from.caches), target: $(to.caches)}
    steps:
      - kv.route: {from: source, to: target, tokens: {to: $(tokens - 1)}}
        as: prefix
      - kv.copy: {route: prefix}
  - include: {file: _exact.yaml, with: {from: from, to: to, cached_tokens: $(tokens)}}
