name: connector/mla
description: MLA has one latent row for each token, which every rank holds whole.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  rows:
    - {name: bf16, planes: 1, head_size: 576, dtype: bf16}
    - {name: fp8, planes: 1, head_size: 576, dtype: fp8_e4m3}
  tp:
    - {name: 1-to-2, prefill: 1, decode: 2}
    - {name: 2-to-1, prefill: 2, decode: 1}
  blocks:
    - {name: equal, prefill: 1, decode: 1}
    - {name: decode-larger, prefill: 1, decode: 2}
    - {name: decode-smaller, prefill: 2, decode: 1}
where: rows.name == "bf16" || blocks.name == "equal"
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include:
      file: _open.yaml
      with: {role: "prefill", tp: $(tp.prefill), scale: $(blocks.prefill), heads: 1, rows: $(rows)}
    as: prefill
  - include:
      file: _open.yaml
      with: {role: "decode", tp: $(tp.decode), scale: $(blocks.decode), heads: 1, rows: $(rows)}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
