// Package connector drives the code with which a serving stack moves a cache from prefill to decode.
//
// It knows no stack: an adapter in Python does, in each rank's process. This package stands for what lies between
// those processes. It routes each request from prefill to decode, passes messages among the ranks of an instance,
// and has each instance take its steps. The handles of instances and requests live in the process main, so that
// they outlast any rank.
package connector

import (
	"sync"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/python"
)

// Ops lists the family.
func Ops() []ops.Op {
	return []ops.Op{describeOp, openOp, transferOp, waitOp, abortOp, stepOp, auditOp, closeOp}
}

var backend = &ops.Backend{
	Name:    "connector",
	Title:   "KV connectors",
	Label:   "connector",
	BuiltOn: []string{"ucx", "nixl"},
	Hunter:  hunter,
}

var usesConnector = []*ops.Backend{backend, python.Backend}

// mainProc names the own process of every op here.
const mainProc = ""

// side is the role of an instance, and so one end of a request.
type side string

const (
	prefill side = "prefill"
	decode  side = "decode"
)

// Words implements [ops.Enum].
func (side) Words() ([]string, map[string]string) { return []string{"prefill", "decode"}, nil }

// together calls work for the numbers below count, all at once. It gives their results, or the first one's error.
func together[R any](count int, work func(i int) (R, error)) ([]R, error) {
	results := make([]R, count)
	errs := make([]error, count)
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() { results[i], errs[i] = work(i) })
	}
	running.Wait()
	for _, err := range errs {
		if err != nil {
			return results, err
		}
	}
	return results, nil
}
