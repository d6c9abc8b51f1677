description: NumPy 2.4 wrote the numbers 0 to 23, in the shape (2, 3, 4), to each of these files.
matrix:
  file: [fortran.npy, big-endian.npy, fortran-big-endian.npy]
  memory: [host, device]
steps:
  - {mem.alloc: {shape: [2, 3, 4], dtype: fp32, memory: $(memory), fill: {file: $(file)}}, as: filled}
  - compare: {actual: filled, expected: {series: [0, 1]}}
  - compare: {actual: filled, expected: {file: $(file)}}
  - {mem.alloc: {shape: [24], dtype: fp32, memory: $(memory), fill: {series: [0.25, 1]}}, as: near}
  - compare: {actual: near, expected: {file: $(file)}, atol: 0.25}
  - {compare: {actual: near, expected: {file: $(file)}, atol: 0.2}, error: mismatch}

  # Plain bytes take the file's dtype, so the tolerance is one of values.
  - {mem.alloc: {size: 96, memory: $(memory)}, as: bytes}
  - mem.copy: {from: near, to: bytes}
  - compare: {actual: bytes, expected: {file: $(file)}, atol: 0.25}
