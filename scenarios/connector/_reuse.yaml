description: Gives the blocks of `side` to another request, whose rows are those of `model`.
steps:
  - each: {cache: $(side.caches)}
    kv.fill: {cache: cache, fill: {model: $(model)}}
