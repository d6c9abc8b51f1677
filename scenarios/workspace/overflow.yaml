name: workspace/overflow
description: Sizes are exact beyond 32 bits, and one that passes 64 bits is refused, not wrapped.
vars:
  huge: 0x4000000000000000 # 2^62
  largest: 0x7fffffffffffffff
steps:
  - workspace.size:
      tensors:
        - {shape: [65536, 65536], dtype: fp32}
        - {shape: [1], dtype: bool}
    expect: {bytes: $(16 * GiB + 256)}

  - name: the count of elements overflows
    workspace.size:
      tensors:
        - {shape: [$(huge), 4], dtype: bool}
    error: invalid
  - name: the bytes of one tensor overflow
    workspace.size:
      tensors:
        - {shape: [$(huge)], dtype: fp32}
    error: invalid
  - name: the rounding overflows
    workspace.size:
      tensors:
        - {shape: [$(largest)], dtype: bool}
    error: invalid
  - name: the sum overflows
    workspace.size:
      tensors:
        - {shape: [$(huge)], dtype: bool}
        - {shape: [$(huge)], dtype: bool}
    error: invalid
  - name: the logits overflow
    workspace.create: {batch: 4, beam: $(huge), size: 1}
    error: invalid
