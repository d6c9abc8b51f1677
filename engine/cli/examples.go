package cli

import _ "embed"

// This file holds the examples that the commands show. The examples assume the built-in ops.

// starter is the scenario that `runner new` writes.
//
//go:embed starter.yaml
var starter string

const (
	runExamples = `
runner run                                        # the built-in suite
runner run -v first.yaml                          # one file, step by step
runner run --case 'ucx/basic[memory=host]' scenarios/
runner run --require ucx-cuda --junit report.xml  # in CI, on a GPU
runner run --label bench --json new.json --baseline old.json`
	replayExamples = `
runner replay failure.tar.gz                     # exit 1 if it fails here too, 0 if it passes
runner replay -v --ucx /opt/ucx failure.tar.gz   # step by step, on another UCX
UCX_TLS=tcp runner replay failure.tar.gz         # your variables win over the recorded ones`
	huntExamples = `
runner hunt                                      # five minutes; findings go to runner-out/findings
runner hunt --for 8h --seed random --known known.yaml --junit hunt.xml
UCX_TLS=tcp UCX_RNDV_THRESH=1k runner hunt       # your variables stay as they are
runner hunt --ucx /opt/old --ucx /opt/new        # which versions show each finding
runner hunt --target NAME                        # in another back end than the first
runner hunt --cases 500 scenarios/               # your scenarios, under drawn settings`
	doctorExamples = `
runner doctor
runner doctor --ucx /opt/ucx --require ucx-cuda`
)
