# runner run --trust connector.yaml
name: python/connector
description: A connector over NIXL's Python API moves a rank's heads from prefill to decode.
matrix:
  tp: [1, 2, 4]
vars: {bug: 0}
procs:
  decode: {}
steps:
  - py.require: {modules: [numpy, nixl]}
  - kv.cache:
      <<: &model {seq_lens: [100], layers: 2, heads: 4, head_size: 64, tokens_per_block: 16, blocks: shuffled,
                  layout: [layer, block, head, token, plane], memory: pinned}
      fill: {model: 1}
    as: source
  - kv.cache: {<<: *model, shard: {tp: $(tp), rank: $(tp - 1)}}
    proc: decode
    as: target

  - {py.load: {file: connector.py}, as: here}
  - {py.load: {file: connector.py}, proc: decode, as: there}
  - py.call: {object: here, function: Connector, args: ["prefill", source.pool, source.table]}
    as: sender
  - py.call: {object: there, function: Connector, args: ["decode", target.pool, target.table]}
    as: receiver

  - {py.call: {object: sender, function: offer}, as: offer}
  - py.call: {object: receiver, function: pull, args: [offer], kwargs: {rank: $(tp - 1), bug: $(bug)}}
    expect: {value: 14}
  - compare: {actual: target, expected: {model: 1}}
