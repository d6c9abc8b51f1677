name: kv/model
description: A rank checks itself against the model, in its tokens and in every byte that holds none.
steps:
  - kv.cache: {<<: &model {seq_lens: [20], layers: 4, heads: 4, head_size: 32, fill: {model: 7}}, blocks: shuffled}
    as: whole
  - kv.cache: {<<: *model, tokens_per_block: 16, shard: {tp: 2, pp: 2, rank: 3}}
    as: rank
  - compare: {actual: rank, expected: {model: 7}}
  - compare: {actual: rank, expected: {model: 8}}
    error: mismatch

  - kv.row: {cache: whole, layer: 3, seq: 0, plane: v, head: 2, token: 19}
    as: there
  - kv.row: {cache: rank, layer: 3, seq: 0, plane: v, head: 2, token: 19}
    as: here
  - compare: {actual: here, expected: there}
    name: a row does not depend on the split or the blocks

  - mem.view: {buffer: rank.pool, offset: $(rank.pool.size - 64)}
    name: the last slot of the last block, which holds no token
    as: spare
  - mem.copy: {from: there, to: spare}
  - compare: {actual: rank, expected: {model: 7}}
    name: serving stacks send whole blocks, so that slot may hold anything
  - compare: {actual: rank, expected: {model: 7}, tail: unchanged}
    error: mismatch
