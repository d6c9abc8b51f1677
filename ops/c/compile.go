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

// buildTarget holds the facts that a build depends on besides its source. Processes may differ in it.
type buildTarget struct {
	Machine  string
	Compiler cc.Compiler
}

// compileRequest is all that decides the outcome of a build.
type compileRequest struct {
	Source cc.Source
	// Linked holds the checksums of the libraries that the source links to, so that a changed one is linked anew.
	Linked []uint32
	Target buildTarget
}

var (
	targetPart  = &ops.Part[cc.Language, buildTarget]{Name: "c.load/target", Run: findTarget}
	compilePart = &ops.Part[compileRequest, cc.Build]{Name: "c.load/compile", Waits: true, Run: runCompiler}
)

func findTarget(_ ops.Call, language cc.Language) (buildTarget, error) {
	compiler, err := language.Find()
	if err != nil {
		return buildTarget{}, skipIf(err, cc.ErrNotFound)
	}
	machine, err := os.Hostname()
	return buildTarget{Machine: machine, Compiler: compiler}, err
}

func runCompiler(c ops.Call, request compileRequest) (cc.Build, error) {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	built, err := request.Target.Compiler.Compile(ctx, request.Source)
	if errors.Is(err, context.DeadlineExceeded) {
		return built, ops.Errorf(ops.Timeout, "the compiler has not ended")
	}
	// The log of a build that succeeded holds warnings.
	if built.Image != nil && built.Log != "" {
		fmt.Fprintln(os.Stderr, built.Log)
	}
	return built, err
}

// compile has the step's process build a source. It runs in the runner, which reads the files.
func compile(co ops.Coordinator, a loadArgs) (image, error) {
	src, err := gather(ops.FilesOf(co), a)
	if err != nil {
		return image{}, err
	}
	target, err := targetPart.Call(co, ownProc, src.Language)
	if err != nil {
		return image{}, err
	}
	// A failed build may name a header that is still missing, and is then tried again with that header.
	for {
		request := compileRequest{Source: src.Source, Linked: src.linked, Target: target}
		built, err := build.Once(co, compilePart, request)
		if err != nil {
			return image{}, err
		}
		if built.Image != nil {
			return image{Name: src.Main, Data: built.Image}, nil
		}
		if !src.supply(built.Log) {
			src.refusal.Log = built.Log
			return image{}, src.refusal.Failure()
		}
	}
}
