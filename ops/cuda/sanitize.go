package cuda

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/native/sanitizer"
	"scenariorunner/ops"
)

const (
	sanitizerName = "sanitizer"
	sanitizeFlag  = "sanitize"
)

var sanitizerBackend = &ops.Backend{
	Name:  sanitizerName,
	Title: "compute-sanitizer",
	Flags: []ops.Flag{{
		Name: sanitizeFlag,
		Help: "run GPU workers under this `TOOL` of compute-sanitizer: " +
			"memcheck, racecheck, initcheck or synccheck",
		Words:    append([]string{ops.Absent}, sanitizer.Tools...),
		Requires: everyToolRequires(sanitizerName),
		Watches:  ops.NeedDevice,
	}},
	Offers:  []ops.Offer{{Word: sanitizerName, Needs: ops.NeedGPU, Describe: describeSanitizer}},
	Probe:   probeSanitizer,
	Wrap:    sanitizerCommand,
	Inspect: new(inspector).inspect,
}

func everyToolRequires(word string) map[string]string {
	words := map[string]string{}
	for _, tool := range sanitizer.Tools {
		words[tool] = word
	}
	return words
}

func describeSanitizer(h ops.Host) (has, without string) {
	return h.Version(sanitizerName), "--sanitize is refused."
}

func probeSanitizer(c ops.Call) (ops.Finding, error) {
	path, err := sanitizer.Find()
	if err != nil {
		return ops.Finding{Absent: err.Error()}, nil
	}
	version, err := sanitizer.Version(path)
	found := ops.Finding{Version: version}
	if tool := c.Settings().Flag(sanitizeFlag); tool != ops.Absent {
		found.Facts = map[string]string{"tool": tool}
	}
	return found, err
}

// sanitized reports whether a worker with these settings runs under the sanitizer.
func sanitized(s ops.Settings) bool {
	tool := s.Flag(sanitizeFlag)
	return s.OnGPU && tool != "" && tool != ops.Absent
}

func sanitizerCommand(s ops.Settings) ([]string, error) {
	if !sanitized(s) {
		return nil, nil
	}
	return sanitizer.Command(s.Flag(sanitizeFlag))
}

// inspector turns the sanitizer's reports on this worker into failures.
type inspector struct {
	// log is nil unless the worker runs under the sanitizer.
	log *sanitizer.Log
	// firstFinding fails all later steps too, since the sanitizer falls silent after a hundred reports.
	firstFinding *ops.Error
}

func (i *inspector) inspect(c ops.Call, after ops.Moment) error {
	if after == ops.Started && sanitized(c.Settings()) {
		i.log = sanitizer.Own()
		return i.prove(c)
	}
	if i.log == nil {
		return nil
	}
	reports, err := i.log.Reports()
	if err != nil {
		return err
	}
	if i.firstFinding == nil && reports != nil {
		i.firstFinding = finding(i.log.Tool, reports)
		return i.firstFinding
	}
	if i.firstFinding != nil && after == ops.Handled {
		return fmt.Errorf("after an earlier step, %w", i.firstFinding)
	}
	return nil
}

// prove runs a kernel with a bug, and gives an error unless the sanitizer reports that and nothing before it.
func (i *inspector) prove(c ops.Call) error {
	if i.log == nil {
		return errors.New("compute-sanitizer did not pass its environment on")
	}

	// A report from the opening of the device explains more than the error of that opening.
	opened, openErr := c.Device()
	early, readErr := i.log.Reports()
	if early != nil {
		return fmt.Errorf("compute-sanitizer cannot watch this process: %s", early[0])
	}
	if err := errors.Join(openErr, readErr); err != nil {
		return err
	}

	// Each tool's planted bug lies in a kernel that is named after the tool.
	gpu, ok := opened.(device.Sanitized)
	if !ok {
		return errors.New("this program's device cannot show that compute-sanitizer watches it")
	}
	if err := gpu.RunCanary(i.log.Tool); err != nil {
		return err
	}
	reports, err := i.log.Reports()
	if err != nil {
		return err
	}
	said := strings.Join(reports, "\n")
	if !slices.Contains(sanitizer.Functions(said), i.log.Tool) {
		return fmt.Errorf("compute-sanitizer's %s missed a planted bug, so its silence would mean nothing\n%s",
			i.log.Tool, said)
	}
	return nil
}

// particulars matches the parts that differ between reports of one cause.
var particulars = regexp.MustCompile(`(?s)^(?i:Error): |\n.*| at .*| of size .*|0x[0-9a-f]+`)

// finding turns a tool's reports into a failure, whose title names the first report's cause and function.
func finding(tool string, reports []string) *ops.Error {
	const shown = 2
	text := strings.Join(reports[:min(shown, len(reports))], "\n")
	if len(reports) > shown {
		text += fmt.Sprintf("\n(and %d more reports)", len(reports)-shown)
	}
	failed := ops.Errorf(ops.DeviceFault, "compute-sanitizer's %s reports: %s", tool, text)
	failed.Title = tool + ": " + particulars.ReplaceAllString(reports[0], "")
	if functions := sanitizer.Functions(reports[0]); functions != nil {
		failed.Title += " in " + functions[0]
	}
	return failed
}
