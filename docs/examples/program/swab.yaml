# runner run --trust swab.yaml
name: own/swab
description: A function of the C library against a program. With --set conv=notrunc they differ.
vars:
  conv: swab
steps:
  - mem.alloc: {size: 4KiB}
    as: x
  - mem.alloc: {size: 4KiB}
    as: got
  - c.load: {name: libc.so.6}
    as: libc
  - c.call: {library: libc, function: swab, args: [{in: x}, {out: got}, {int64: $(x.size)}]}

  - proc.file: {name: x.bin}
    as: input
  - proc.file: {name: want.bin}
    as: output
  - mem.save: {buffer: x, file: $(input.path)}
  - proc.run: {command: [dd, conv=$(conv), if=$(input.path), of=$(output.path)]}
  - compare: {actual: got, expected: {file: $(output.path)}}
