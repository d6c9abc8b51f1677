package command

import (
	"fmt"

	"scenariorunner/engine/internal/repro/export"
)

// Export gives the case that would be shrunk as C. There must be one only.
func (s *Shrinking) Export(path string) (*export.Program, error) {
	if err := s.Open(path); err != nil {
		return nil, err
	} else if len(s.cases) != 1 {
		return nil, fmt.Errorf("%s has %d cases: choose one with --case (`runner list` prints their ids)", path, len(s.cases))
	}
	options := export.Options{Timeout: s.Timeout}
	if s.replay != nil {
		options.Env = withoutMasked(s.Portable(s.replay.recorded.Host))
	}
	return export.Write(s.loader, s.cases[0], options)
}
