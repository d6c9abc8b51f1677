package main

// The memories of the sweep.
const (
	onHost   = "host"
	onDevice = "device"
)

var (
	bothMemories = []string{onHost, onDevice}
	deviceOnly   = []string{onDevice}
	hostOnly     = []string{onHost}
)

// sweepGroups covers every op except the benchmark ops, proc.kill, proc.exit and the connector ops.
// In a step's id, + joins the ops that share a round, and - adds the name of a variant.
var sweepGroups = []sweepGroup{
	memorySweep, compareSweep, workspaceSweep, gdrSweep, cacheSweep,
	ucxSweep, nixlSweep, kernelSweep, cSweep, pythonSweep, programSweep,
}

var memorySweep = sweepGroup{
	memories: bothMemories,
	setup: `
  - {mem.alloc: {size: $(size), dtype: fp32, memory: $(memory)}, as: x}`,
	steps: []sweptStep{
		{id: "mem.alloc", yaml: "mem.alloc: {size: $(size), memory: $(memory)}"},
		{id: "mem.alloc-none+mem.free", yaml: `{mem.alloc: {size: $(size), memory: $(memory), fill: none}, as: c},
      mem.free: {buffer: c}`},
		{id: "mem.fill", yaml: "mem.fill: {buffer: b, fill: random}"},
		{id: "mem.fill-zero", yaml: "mem.fill: {buffer: b, fill: zero}"},
		{id: "mem.fill-series", yaml: "mem.fill: {buffer: x, fill: {series: [0, 1]}}"},
		{id: "mem.fill-uniform", yaml: "mem.fill: {buffer: x, fill: {uniform: [0, 1]}}"},
		{id: "mem.fill-normal", yaml: "mem.fill: {buffer: x, fill: {normal: [0, 1]}}"},
		{id: "mem.save", yaml: "mem.save: {buffer: a, file: saved}"},
		{id: "mem.read", yaml: "mem.read: {buffer: a, count: 64}", sizeless: true},
		{id: "mem.view", yaml: "mem.view: {buffer: a, offset: 8}", sizeless: true},
		{id: "mem.info", yaml: "mem.info: {buffer: a}", sizeless: true},
		{id: "mem.usage", yaml: "mem.usage: {}", sizeless: true},
	},
}

var compareSweep = sweepGroup{
	memories: bothMemories,
	setup: `
  - {mem.alloc: {size: $(size), memory: $(memory), fill: {seed: 1}}, proc: peer, as: far}
  - {mem.alloc: {size: $(size), dtype: fp32, memory: $(memory), fill: {uniform: [1, 1.0001]}}, as: x}
  - {mem.alloc: {size: $(size), dtype: fp32, memory: $(memory), fill: {uniform: [1, 1.0001]}}, as: y}
  - {mem.alloc: {size: $(size), dtype: bf16, memory: $(memory), fill: {uniform: [1, 1.1]}}, as: u}
  - {mem.alloc: {size: $(size), dtype: bf16, memory: $(memory), fill: {uniform: [1, 1.1]}}, as: v}`,
	steps: []sweptStep{
		{id: "compare", yaml: "compare: {actual: a, expected: b}"},
		{id: "compare-fill", yaml: "compare: {actual: a, expected: {seed: 1}}"},
		{id: "compare-rtol", yaml: "compare: {actual: x, expected: y, rtol: 0.001}"},
		{id: "compare-ulp-bf16", yaml: "compare: {actual: u, expected: v, ulp: 16}"},
		{id: "compare-processes", yaml: "compare: {actual: a, expected: far}", beside: "compare"},
	},
}

var workspaceSweep = sweepGroup{
	memories: deviceOnly,
	setup: `
  - {workspace.create: {batch: 8, size: $(size)}, as: space}`,
	steps: []sweptStep{
		{id: "workspace.size", yaml: "workspace.size: {tensors: [{shape: [8], dtype: fp32}]}", sizeless: true},
		{id: "workspace.create+workspace.resize", yaml: `{workspace.create: {batch: 8, size: 0}, as: other},
      workspace.resize: {workspace: other, size: $(size)}`},
		{id: "workspace.mirror", yaml: "workspace.mirror: {workspace: space, tensors: [a]}"},
	},
}

// gdrSweep always uses 64 KiB, since GDRCopy may be unable to map a buffer of the large size.
var gdrSweep = sweepGroup{
	memories: deviceOnly,
	setup: `
  - {mem.alloc: {size: 64KiB}, as: near}
  - {mem.alloc: {size: 64KiB, align: 64KiB, memory: device}, as: page}
  - {gdr.open: {}, as: gdr}
  - {gdr.alloc: {gdr: gdr, size: 64KiB}, as: block}`,
	steps: []sweptStep{
		{id: "gdr.open+gdr.close", yaml: "{gdr.open: {}, as: other}, gdr.close: {gdr: other}", sizeless: true},
		{id: "gdr.alloc+gdr.free", sizeless: true, yaml: `{gdr.alloc: {gdr: gdr, size: 64KiB}, as: other},
      gdr.free: {block: other}`},
		{id: "gdr.pin+gdr.info+gdr.map+gdr.unmap+gdr.unpin", sizeless: true, yaml: `
      {gdr.pin: {gdr: gdr, buffer: page}, as: pin}, gdr.info: {pin: pin}, {gdr.map: {pin: pin}, as: mapping},
      gdr.unmap: {mapping: mapping}, gdr.unpin: {pin: pin}`},
		{id: "gdr.write", yaml: "gdr.write: {mapping: block.mapping, from: near}", sizeless: true},
		{id: "gdr.read", yaml: "gdr.read: {mapping: block.mapping, to: near}", sizeless: true},
		{id: "gdr.fence", yaml: "gdr.fence: {}", sizeless: true},
	},
}

// cacheSweep has caches of $(size) bytes in vLLM's layout. A token takes 4 KiB, and a selection keeps half the tokens.
var cacheSweep = sweepGroup{
	memories: deviceOnly,
	setup: `
  - kv.cache: &model
      seq_lens: ['$(div(size, 4 * KiB))']
      layers: 2
      heads: 4
      head_size: 128
      tokens_per_block: 16
      layout: [layer, block, token, head, plane]
      blocks: shuffled
    as: target
  - {kv.cache: {<<: *model, fill: {model: 1}}, as: source}
  - {kv.route: {from: source, to: target}, as: route}
  - {kv.select: {cache: target, keep: '$(div(size, 8 * KiB))'}, as: kept}`,
	steps: []sweptStep{
		{id: "kv.cache", yaml: "kv.cache: *model"},
		{id: "kv.route", yaml: "kv.route: {from: source, to: target}"},
		{id: "kv.pack", yaml: "kv.pack: {route: route, to: b}"},
		{id: "kv.unpack", yaml: "kv.unpack: {route: route, from: b}"},
		{id: "kv.copy", yaml: "kv.copy: {route: route}"},
		{id: "compare-model", yaml: "compare: {actual: target, expected: {model: 1}}"},
		{id: "kv.fill", yaml: "kv.fill: {cache: source, fill: {model: 1}}"},
		{id: "kv.select", yaml: "kv.select: {cache: target, keep: '$(div(size, 8 * KiB))'}"},
		{id: "kv.reference", yaml: "kv.reference: {cache: target, selection: kept}"},
		{id: "kv.compact", yaml: "kv.compact: {cache: target, selection: kept}"},
		{id: "kv.row", yaml: "kv.row: {cache: target, layer: 0, seq: 0, head: 0, token: 0, plane: k}", sizeless: true},
	},
}

var ucxSweep = sweepGroup{
	memories: bothMemories,
	setup: `
  - {mem.alloc: {size: $(size), memory: $(memory)}, proc: peer, as: far}
  - {ucx.open: {}, as: here}
  - {ucx.open: {}, proc: peer, as: there}
  - {ucx.register: {manager: there, buffer: far}, as: region}
  - {ucx.connect: {from: here, to: there}, as: out}
  - ucx.send: {conn: out, tag: 1, value: 1}
  - {ucx.accept: {manager: there, tag: 1}, as: back}`,
	steps: []sweptStep{
		{id: "ucx.send+ucx.recv+ucx.wait", yaml: `{ucx.send: {conn: out, tag: 2, buffer: a}, as: sent},
      ucx.recv: {conn: back, tag: 2, buffer: far}, ucx.wait: {request: sent}`},
		{id: "ucx.am_send+ucx.am_recv", yaml: `ucx.am_send: {conn: out, id: 1, buffer: a},
      ucx.am_recv: {manager: there, id: 1, buffer: far}`},
		{id: "ucx.put+ucx.flush", yaml: "ucx.put: {conn: out, local: a, remote: region}, ucx.flush: {conn: out}"},
		{id: "ucx.get", yaml: "ucx.get: {conn: out, local: b, remote: region}"},
		{id: "ucx.register+ucx.deregister", yaml: `{ucx.register: {manager: here, buffer: b}, as: other},
      ucx.deregister: {region: other}`},
		{id: "ucx.open+ucx.close", yaml: "{ucx.open: {}, as: other}, ucx.close: {manager: other}", sizeless: true},
		{id: "ucx.connect", yaml: "ucx.connect: {from: here, to: there}", sizeless: true},
		{id: "ucx.accept", sizeless: true, yaml: `ucx.send: {conn: out, tag: 1, value: 1},
      ucx.accept: {manager: there, tag: 1}`},
		{id: "ucx.test+ucx.cancel", sizeless: true, yaml: `{ucx.recv: {conn: back, tag: 3, wait: false}, as: posted},
      ucx.test: {request: posted}, ucx.cancel: {request: posted}`},
		{id: "ucx.probe", yaml: "ucx.probe: {conn: back, tag: 3}", sizeless: true},
		{id: "ucx.info", yaml: "ucx.info: {conn: out}", sizeless: true},
		{id: "ucx.fence", yaml: "ucx.fence: {manager: here}", sizeless: true},
		{id: "ucx.progress", yaml: "ucx.progress: {manager: here}", sizeless: true},
		{id: "ucx.require", yaml: "ucx.require: {}", sizeless: true},
	},
}

var nixlSweep = sweepGroup{
	memories: bothMemories,
	setup: `
  - {mem.alloc: {size: $(size), memory: $(memory)}, proc: peer, as: far}
  - {nixl.open: {}, as: here}
  - {nixl.open: {}, proc: peer, as: there}
  - {nixl.register: {agent: here, buffer: a}, as: local}
  - {nixl.register: {agent: there, buffer: far}, as: remote}
  - {nixl.connect: {from: here, to: there}, as: out}`,
	steps: []sweptStep{
		{id: "nixl.write", yaml: "nixl.write: {peer: out, local: local, remote: remote}"},
		{id: "nixl.write+nixl.wait+nixl.test+nixl.release", sizeless: true, yaml: `
      {nixl.write: {peer: out, local: local, remote: remote, wait: false}, as: write},
      nixl.wait: {request: write}, nixl.test: {request: write}, nixl.release: {request: write}`},
		{id: "nixl.read+nixl.wait+nixl.release", yaml: `
      {nixl.read: {peer: out, local: local, remote: remote, wait: false}, as: read},
      nixl.wait: {request: read}, nixl.release: {request: read}`},
		{id: "nixl.register+nixl.deregister", yaml: `{nixl.register: {agent: here, buffer: b}, as: other},
      nixl.deregister: {region: other}`},
		{id: "nixl.notify+nixl.notified", sizeless: true, yaml: `nixl.notify: {peer: out, text: hello},
      nixl.notified: {agent: there}`},
		{id: "nixl.open+nixl.connect+nixl.disconnect+nixl.close", sizeless: true, yaml: `{nixl.open: {}, as: other},
      {nixl.connect: {from: other, to: there}, as: link}, nixl.disconnect: {peer: link}, nixl.close: {agent: other}`},
	},
}

// The kernel and the functions below do nothing, so that their steps show what the runner adds.
var kernelSweep = sweepGroup{
	memories: deviceOnly,
	setup: `
  - {cuda.load: &kernel {source: 'extern "C" __global__ void idle(char *out, const char *in) {}'}, as: module}`,
	steps: []sweptStep{
		{id: "cuda.load", yaml: "cuda.load: *kernel", sizeless: true},
		{id: "cuda.launch", yaml: `
      cuda.launch: {module: module, entry: idle, grid: 1, block: 1, args: [{out: b}, {in: a}]}`},
	},
}

var cSweep = sweepGroup{
	memories: bothMemories,
	setup: `
  - {c.load: &code {source: 'void idle(char *out, const char *in) {}'}, as: library}`,
	steps: []sweptStep{
		{id: "c.load", yaml: "c.load: *code", sizeless: true},
		{id: "c.call", yaml: "c.call: {library: library, function: idle, args: [{out: b}, {in: a}]}"},
	},
}

var pythonSweep = sweepGroup{
	memories: bothMemories,
	setup: `
  - {py.load: &code {source: 'def idle(out, given): pass', arrays: raw}, as: module}`,
	steps: []sweptStep{
		{id: "py.load", yaml: "py.load: *code", sizeless: true},
		{id: "py.call", yaml: "py.call: {object: module, function: idle, args: [{out: b}, {in: a}]}"},
		{id: "py.get", yaml: "py.get: {object: module, name: idle}", sizeless: true},
		{id: "py.require", yaml: "py.require: {modules: [json]}", sizeless: true},
	},
}

var programSweep = sweepGroup{
	memories: hostOnly,
	steps: []sweptStep{
		{id: "proc.run+proc.wait", sizeless: true, yaml: `{proc.run: {command: ['true'], wait: false}, as: program},
      proc.wait: {program: program}`},
		{id: "proc.file", yaml: "proc.file: {name: data}", sizeless: true},
		{id: "proc.log", yaml: "proc.log: {}", sizeless: true},
		{id: "proc.usage", yaml: "proc.usage: {}", sizeless: true},
	},
}
