description: Gives the blocks of `side` to another request, whose rows are those of `model`.
steps:
  # A fill of the whole cache would wipe out a stray write, so look for that first. No request has the model 8.
  - each: {view: $(side.views)}
    kv.fill: {cache: view, fill: {model: 8}}
  - each: {target: $(side.caches)}
    name: nothing has been written outside the requests' blocks
    compare: {actual: target, expected: {model: 8}}
  - each: {cache: $(side.caches)}
    kv.fill: {cache: cache, fill: {model: $(model)}}
