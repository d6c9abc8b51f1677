name: vllm-bugs/mamba-across-layers
description: A model has Mamba layers, and the layout is BLNHC, where each block holds the pages of all layers.
procs: {prefill: {}, decode: {}}
steps:
  - each: {role: [prefill, decode]}
    proc: $(role)
    as: sides
    steps:
      # There are 4 blocks of 2 layers, with 8 KiB in each page.
      - mem.alloc: {size: 64KiB, memory: device}
        as: pages
      - kv.cache:
          <<: &shape {layers: 2, heads: 4, pool_blocks: 4}
          seq_lens: [16]
          head_size: 32
          tokens_per_block: 16
          layout: [block, layer, token, head, plane]
          over: pages
          blocks: [[1]]
          fill: "$(role == 'prefill' ? {model: 1} : 'random')"
        as: attention
      # A Mamba page holds the convolution's state, and then the SSM's.
      - each: {part: [{model: 2, offset: 0, size: 12}, {model: 3, offset: 96, size: 32}]}
        as: parts
        steps:
          - mem.view: {buffer: pages, offset: $(part.offset)}
            as: start
          - kv.cache:
              <<: *shape
              seq_lens: [1]
              planes: 1
              head_size: $(part.size)
              tokens_per_block: 1
              layout: [block, layer, head, token, plane]
              padding: {layer: $(8192 - 8 * part.size)}
              over: start
              blocks: [[2]]
              fill: "$(role == 'prefill' ? {model: part.model} : 'random')"
            as: state
  - each: {side: [0, 1]}
    connector.open:
      adapter: vllm
      role: "$(side == 0 ? 'prefill' : 'decode')"
      caches: "sides[side].attention"
      states: "$(map(sides[side].parts, [.state]))"
    as: instances
  - connector.transfer: {from: "instances[0]", to: "instances[1]"}
  - compare: {actual: "sides[1].attention", expected: {model: 1}}
  - compare: {actual: "sides[1].parts[0].state", expected: {model: 2}}
