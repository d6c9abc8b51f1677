name: imports
timeout: 2min
matrix:
  hundred: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  case: {from: 1, to: 100}
steps:
  - py.require: {modules: [torch]}
  - {mem.alloc: {shape: [16], dtype: fp32}, as: x}
  - py.load:
      arrays: torch
      source: |
        import sys
        if "torch" not in sys.modules:
            with open("imports.log", "a") as log:
                print("torch", file=log)
        import torch
    as: code
  - py.call: {object: code, function: torch.nn.init.ones_, args: [x]}
  - compare: {actual: x, expected: {constant: 1}}
