package command

import (
	"fmt"

	"scenariorunner/engine/internal/repro/export"
)

// Export writes a case of a scenario file or a bundle as a C program. The flags must select exactly one case.
func (s *Shrinking) Export(path string) (*export.CProgram, error) {
	if err := s.Open(path); err != nil {
		return nil, err
	}
	if len(s.cases) != 1 {
		return nil, fmt.Errorf("%s has %d cases: choose one with --case (`runner list` prints their ids)",
			path, len(s.cases))
	}
	options := export.Options{Timeout: s.Timeout}
	if s.replay != nil {
		options.Env = withoutMasked(s.Portable(s.replay.recorded.Host))
	}
	return export.Write(s.loader, s.cases[0], options)
}
