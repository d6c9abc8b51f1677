name: kv/prefix-hit
description: Decode holds a request's first blocks already, so prefill sends only the rest.
procs:
  decode: {}
steps:
  - kv.cache:
      <<: &model
        layers: 2
        heads: 4
        head_size: 64
        tokens_per_block: 16
        layout: [layer, block, token, head, plane]
        reserved_blocks: 1
      seq_lens: [100]
      fill: {model: 1}
    as: source
  - kv.cache: {<<: *model, seq_lens: [100], blocks: shuffled}
    proc: decode
    as: target

  - name: an earlier request has left the first 48 tokens
    kv.cache: {<<: *model, seq_lens: [48], blocks: target, over: target.pool, fill: {model: 1}}

  - kv.route: {from: source, to: target, tokens: {from: 48}, whole_blocks: true}
    as: rest
    expect: {bytes: $(64 * 2 * 2 * 4 * 128)}
  - kv.copy: {route: rest}
  - compare: {actual: target, expected: {model: 1}}
