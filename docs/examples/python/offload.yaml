# runner run --trust offload.yaml
name: python/offload
description: A cache goes to a file through NIXL's POSIX plug-in, and comes back into other blocks.
matrix:
  length: [1, 100]
vars: {bug: 0}
steps:
  - py.require: {modules: [numpy, nixl]}
  - kv.cache:
      <<: &model {seq_lens: [$(length)], layers: 2, heads: 4, head_size: 64, tokens_per_block: 16, blocks: shuffled,
                  layout: [layer, block, token, head, plane], memory: pinned}
      fill: {model: 1}
    as: source
  - {kv.cache: *model, as: target}
  - {proc.file: {name: cache.bin}, as: file}

  - {py.load: {file: offload.py}, as: code}
  - py.call: {object: code, function: Store, args: [file.path, source.bytes, $(bug)]}
    as: store
  - py.call: {object: store, function: save, args: [in: source.pool, in: source.table]}
  - py.call: {object: store, function: load, args: [target.pool, in: target.table]}
  - compare: {actual: target, expected: {model: 1}}
