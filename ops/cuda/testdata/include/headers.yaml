steps:
  - cuda.load: {file: lib/main.cu, defines: {ONE: 1, NAMED: '"named.h"'}, options: [-I, inc, --pre-include=first.h, --use_fast_math, -lineinfo]}
    timeout: 5m
  - mem.alloc: {size: 1, fill: zero}
    as: zero
  - compare: {actual: zero, expected: {byte: 1}}
