name: words
steps:
  - proc.run: {command: [printf, "%s|", "a b", "*", "; true", 1.10]}
    expect: {output: "a b|*|; true|1.10|", exit: 0}
  - proc.run: {command: [sh, -c, 'echo "$WORD" >&2; ls; exit 7'], env: {WORD: 4KiB}, exit: 7}
    expect: {output: "4KiB\nprograms.yaml\n"}
---
name: ready
procs: {peer: {}}
steps:
  - proc.run:
      command: [sh, -c, 'printf "port 12"; echo 34; printf "> "; sleep 600']
      ready: '^port (\d+)$'
      wait: false
    proc: peer
    as: server
    expect: {match: ["1234"]}
  - {proc.wait: {program: server}, timeout: 50ms, error: timeout}
  - proc.run: {command: [sh, -c, 'printf "> "; sleep 600'], ready: '> $', wait: false}
  - {proc.run: {command: [printf, 'port 12\r\n'], ready: '^port (.*)$'}, expect: {match: ["12"]}}
  # The window for a match starts within the first line.
  - proc.run: {command: [sh, -c, 'echo report; head -c 65530 /dev/zero; echo; sleep 0.1; echo'], ready: ^port}
    error: mismatch
---
name: waits
steps:
  - {proc.run: {command: [sh, -c, 'echo done; exit 2'], wait: false}, as: p}
  - {proc.wait: {program: p}, error: mismatch}
  - {proc.wait: {program: p, exit: 2}, expect: {output: "done\n", exit: 2}}
  # Its child keeps the output open.
  - {proc.run: {command: [sh, -c, 'sleep 600 & echo gone']}, expect: {output: "gone\n"}}
---
name: flood
steps:
  - {proc.run: {command: [sh, -c, 'head -c 5000000 /dev/zero | tr "\0" x; echo end']}, as: p}
  - assert: p.truncated && len(p.tail) == 64 * KiB && p.tail endsWith "xend\n"
---
name: files
steps:
  - {mem.alloc: {shape: [5], dtype: fp32}, as: sent}
  - {proc.file: {name: x.npy}, each: {i: [0, 1]}, as: f}
  - assert: f[0].path != f[1].path
  - mem.save: {buffer: sent, file: "$(f[0].path)"}
  - proc.run: {command: [cp, "$(f[0].path)", "$(f[1].path)"]}
  - compare: {actual: sent, expected: {file: "$(f[1].path)"}}
---
name: rounds
steps:
  - {proc.run: {command: ["true"]}}
  - {proc.usage: {}, as: before}
  - repeat: {times: 10, steps: [proc.run: {command: [sleep, 600], wait: false}]}
  - {proc.usage: {}, expect: {descriptors: $(before.descriptors)}}
