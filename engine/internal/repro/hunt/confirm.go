package hunt

import (
	"errors"
	"fmt"
	"path/filepath"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/repro/export"
	"scenariorunner/ops"
)

// confirmInC runs the best trial as a plain C program, which rules the runner out as the cause.
// It gives nil if the program fails as the trial did, and else the reason why the bug is not confirmed.
func (t *triage) confirmInC() error {
	best := t.best
	program, err := export.Write(best.runner.Loader, best.of, export.Options{Timeout: t.ample})
	if refusal, refused := errors.AsType[export.Refusal](err); refused {
		return errors.New(refusal.Diagnostics.List()[0].Message)
	}
	if err != nil {
		return err
	}

	// Only the libraries that the program uses are looked for. Locate fails if one of them is broken.
	host, _ := best.target.survey.Host(best.of.MayNeed)
	flags, err := program.Locate(host)
	if err != nil {
		return err
	}

	// Timing differs in C, so even a failure that always happened may take a few tries.
	tries := 2 + 2*t.chances
	ending, err := program.Run(t.ctx, flags, t.Environ(), tries)
	if err != nil {
		return err
	}
	if !ending.Failed() {
		return errors.New("its C program passes")
	}
	if !mayBeOneBug(ending.Code, best.result.Failure.Code) {
		return fmt.Errorf("its C program fails in another way: %s: %s", ending.Code, ending.Message)
	}
	return nil
}

// mayBeOneBug reports whether two codes may come of the same bug. Overwritten memory shows as a crash, or in any way.
func mayBeOneBug(a, b ops.Code) bool {
	return a == b || a == ops.Crash || b == ops.Crash
}

// asC gives a scenario's text as a C program, or "" if it cannot be exported.
// The text is read under a file's name, beside the scenario of the run that showed the bug.
func (s *search) asC(seen *outcome, name, text string) string {
	if s.backend.Hunter.Unexportable {
		return ""
	}
	origin := seen.of.Scenario.File
	file := &source.File{
		Name: name,
		Path: filepath.Join(filepath.Dir(origin.Path), name),
		Tree: origin.Tree,
		Text: text,
	}
	loaded, err := s.load(seen.target, file)
	if err != nil {
		return ""
	}
	program, err := export.Write(loaded.Runner.Loader, loaded.Case, export.Options{Timeout: s.Timeout})
	if err != nil {
		return ""
	}
	return program.Text
}
