package hunt

import (
	"errors"
	"path/filepath"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/repro/export"
	"scenariorunner/ops"
)

// confirm runs the best trial as a plain C program, which rules the runner out as the cause. If that does not fail alike, it says why.
func (t *triage) confirm() (confirmed bool, why string) {
	best := t.best
	program, err := export.Write(best.runner.Loader, best.of, export.Options{Timeout: t.ample})
	if refusal, refused := errors.AsType[export.Refusal](err); refused {
		return false, refusal.Diagnostics.List()[0].Message
	}
	host, _ := best.target.survey.Host(best.of.MayNeed) // What is broken shows in the next call.
	flags, err := program.Locate(host)
	if err != nil {
		return false, err.Error()
	}
	// Timing differs in C, so even a failure that always came may take a few tries.
	ending, err := program.Run(t.ctx, flags, t.Environ(), 2+2*t.chances)
	switch code := best.result.Failure.Code; {
	case err != nil:
		return false, err.Error()
	case !ending.Failed():
		return false, "its C program passes"
	case ending.Code != code && ending.Code != ops.Crash && code != ops.Crash: // Memory that is overwritten shows in any way.
		return false, "its C program fails in another way: " + string(ending.Code) + ": " + ending.Message
	}
	return true, ""
}

// inC gives a finding's file as C, with that file's name and lines, or "" if it cannot be exported.
func (s *search) inC(of *outcome, name, text string) string {
	origin := of.of.Scenario.File
	read := s.check(of.trial, &source.File{Name: name, Path: filepath.Join(filepath.Dir(origin.Path), name), Tree: origin.Tree, Text: text})
	if read.remark != "" {
		return ""
	} else if program, err := export.Write(read.runner.Loader, read.of, export.Options{Timeout: s.Timeout}); err == nil {
		return program.Text
	}
	return ""
}
