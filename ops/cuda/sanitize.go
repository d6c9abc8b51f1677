package cuda

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/native/sanitizer"
	"scenariorunner/ops"
)

var sanitizerBackend = &ops.Backend{
	Name: "sanitizer", Title: "compute-sanitizer",
	Flags: []ops.Flag{{
		Name: "sanitize", Help: "run GPU workers under this `TOOL` of compute-sanitizer: memcheck, racecheck, initcheck or synccheck",
		Words: append([]string{ops.Absent}, sanitizer.Tools...), Requires: toolsRequire("sanitizer"),
		Watches: ops.NeedDevice,
	}},
	Offers: []ops.Offer{{Word: "sanitizer", Needs: ops.NeedGPU, Describe: func(h ops.Host) (string, string) {
		return h.Version("sanitizer"), "--sanitize is refused."
	}}},
	Probe: func(c ops.Call) (found ops.Finding, err error) {
		path, err := sanitizer.Find()
		if err != nil {
			return ops.Finding{Absent: err.Error()}, nil
		}
		if tool := c.Settings().Flag("sanitize"); tool != ops.Absent {
			found.Facts = map[string]string{"tool": tool}
		}
		found.Version, err = sanitizer.Version(path)
		return found, err
	},
	Wrap: func(s ops.Settings) ([]string, error) {
		if !sanitized(s) {
			return nil, nil
		}
		return sanitizer.Command(s.Flag("sanitize"))
	},
	Inspect: new(inspector).inspect,
}

func toolsRequire(word string) map[string]string {
	words := map[string]string{}
	for _, tool := range sanitizer.Tools {
		words[tool] = word
	}
	return words
}

func sanitized(s ops.Settings) bool {
	if !s.OnGPU {
		return false
	}
	tool := s.Flag("sanitize")
	return tool != "" && tool != ops.Absent
}

// inspector turns what the sanitizer says of this worker into failures.
type inspector struct {
	log *sanitizer.Log
	// finding is the first. It fails all later steps too, since the sanitizer falls silent after a hundred reports.
	finding *ops.Error
}

func (i *inspector) inspect(c ops.Call, after ops.Moment) error {
	if after == ops.Started && sanitized(c.Settings()) {
		i.log = sanitizer.Own()
		return i.prove(c)
	} else if i.log == nil {
		return nil
	}
	reports, err := i.log.Reports()
	switch {
	case err != nil:
		return err
	case i.finding == nil && reports != nil:
		i.finding = finding(i.log.Tool, reports)
		return i.finding
	case i.finding != nil && after == ops.Handled:
		return fmt.Errorf("after an earlier step, %w", i.finding)
	}
	return nil
}

// prove runs a kernel with a bug, and gives an error unless the sanitizer reports that and nothing before it.
func (i *inspector) prove(c ops.Call) error {
	if i.log == nil {
		return errors.New("compute-sanitizer did not pass its environment on")
	}
	d, openErr := c.Device()
	early, err := i.log.Reports()
	if early != nil {
		return fmt.Errorf("compute-sanitizer cannot watch this process: %s", early[0])
	} else if err := errors.Join(openErr, err); err != nil {
		return err
	}
	gpu, ok := d.(device.Sanitized)
	if !ok {
		return errors.New("this program's device cannot show that compute-sanitizer watches it")
	} else if err := gpu.RunCanary(i.log.Tool); err != nil {
		return err
	}
	reports, err := i.log.Reports()
	if said := strings.Join(reports, "\n"); err == nil && !strings.Contains(said, " "+i.log.Tool+"+0x") {
		return fmt.Errorf("compute-sanitizer's %s missed a planted bug, so its silence would mean nothing\n%s", i.log.Tool, said)
	}
	return err
}

var (
	// particulars matches what differs between reports of one cause.
	particulars = regexp.MustCompile(`(?s)^Error: |\n.*| at .*| of size .*|0x[0-9a-f]+`)
	// culprit matches the function in which a report's access lies.
	culprit = regexp.MustCompile(` at (\S.*?)\+0x`)
)

func finding(tool string, reports []string) *ops.Error {
	const shown = 2
	text := strings.Join(reports[:min(shown, len(reports))], "\n")
	if len(reports) > shown {
		text += fmt.Sprintf("\n(and %d more reports)", len(reports)-shown)
	}
	failed := ops.Errorf(ops.DeviceFault, "compute-sanitizer's %s reports: %s", tool, text)
	failed.Title = tool + ": " + particulars.ReplaceAllString(reports[0], "")
	if found := culprit.FindStringSubmatch(reports[0]); found != nil {
		failed.Title += " in " + found[1]
	}
	return failed
}
