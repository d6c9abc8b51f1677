package c

import (
	"context"
	"errors"
	"fmt"
	"os"

	"scenariorunner/native/cc"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/build"
)

// target is what a build depends on besides its source. Processes may differ in it.
type target struct {
	Machine  string
	Compiler cc.Compiler
}

var targetPart = &ops.Part[ops.None, target]{Name: "c.load/target", Run: func(ops.Call, ops.None) (t target, err error) {
	if t.Compiler, err = cc.Find(); err != nil {
		return t, lacking(err, cc.ErrNotFound)
	}
	t.Machine, err = os.Hostname()
	return t, err
}}

type job struct {
	Source cc.Source
	// Linked holds the checksums of the libraries that it links, so that a changed one is linked anew.
	Linked []uint32
	Target target
}

var compilePart = &ops.Part[job, cc.Build]{Name: "c.load/compile", Waits: true, Run: func(c ops.Call, j job) (cc.Build, error) {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	b, err := j.Target.Compiler.Compile(ctx, j.Source)
	if errors.Is(err, context.DeadlineExceeded) {
		return b, ops.Errorf(ops.Timeout, "the compiler has not ended")
	} else if b.Image != nil && b.Log != "" {
		fmt.Fprintln(os.Stderr, b.Log)
	}
	return b, err
}}

func compile(co ops.Coordinator, a loadArgs) (image, error) {
	s, err := gather(ops.FilesOf(co), a)
	if err != nil {
		return image{}, err
	}
	t, err := targetPart.Call(co, ownProc, ops.None{})
	if err != nil {
		return image{}, err
	}
	for {
		b, err := build.Once(co, compilePart, job{s.Source, s.linked, t})
		if err != nil || b.Image != nil {
			return image{s.Main, b.Image}, err
		} else if !s.supply(b.Log) {
			s.refusal.Log = b.Log
			return image{}, s.refusal.Failure()
		}
	}
}
