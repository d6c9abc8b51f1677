name: allclose
timeout: 2min
matrix:
  peer: [torch, numpy]
  dtype: [fp32, bf16, fp16]
where: 'dtype != (peer == "torch" ? "fp16" : "bf16")'
vars:
  elements: 1024
  memory: '$(peer == "torch" ? "device" : "host")'
  rounds: '$(peer == "torch" ? 21 : 3)'
steps:
  - py.require: {modules: [$(peer)]}
  - {py.load: {module: $(peer), arrays: $(peer)}, as: library}
  # Nearly every element differs, so that no pair is passed over for its equal bits.
  - {mem.alloc: &values {shape: [$(elements)], dtype: $(dtype), memory: $(memory), fill: {uniform: [1, 1.1]}}, as: x}
  - {mem.alloc: *values, as: y}
  - repeat: {times: $(rounds), steps: [compare: {actual: x, expected: y, rtol: 0.1, atol: 0.01}]}
    as: ours
  - repeat:
      times: $(rounds)
      steps:
        - py.call: {object: library, function: allclose, args: [x, y, 0.1, 0.01]}
          expect: {value: true}
    as: theirs
  - {metric: {lower: {ours_us: $(ours.p50_us), theirs_us: $(theirs.p50_us)}}, as: times}
