// Package machine is the engine's side of a program's back ends: it reads their flags, probes
// what the machine offers, chooses the settings of each worker, and calls their hooks there.
//
// It knows no library. All that is particular to one stands in its [ops.Backend].
//
// A [Set] is the back ends of a program. A [Choice] adds what a command line says of them.
// [Choice.Look] gives the [Machine], which has a [Survey] for each combination of installs.
package machine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"scenariorunner/ops"
)

// Set is a program's back ends. Its methods stand for all of them together.
type Set struct {
	ops.Backends
	// probes holds each back end's functions that run in a worker, as handlers.
	probes map[*ops.Backend]probes
	// trials holds each [ops.Offer.Try] as a handler, by the offer's word.
	trials map[string]*ops.Part[ops.None, trial]
	// askDevice asks the device whether it is emulated. It is nil if there is no device, or its back end has Decide.
	// See [Survey.askIfDeviceIsEmulated].
	askDevice *ops.Part[ops.None, deviceAnswer]
	// demands holds the demand of each [ops.Needs] that has been expanded.
	demands sync.Map
}

// probes are nil where the back end has no such function.
type probes struct {
	probe, examine *ops.Part[ops.None, ops.Finding]
	obstacles      *ops.Part[ops.None, obstacles]
}

type obstacles struct{ Lines []string }

// NewSet gives the set of a program's back ends.
func NewSet(backends ops.Backends) *Set {
	s := &Set{Backends: backends, probes: map[*ops.Backend]probes{}, trials: trialsOf(backends)}
	for _, b := range backends {
		var own probes
		if b.Probe != nil {
			own.probe = asHandler("probe/"+b.Name, b.Probe)
		}
		if b.Examine != nil {
			own.examine = asHandler("examine/"+b.Name, b.Examine)
		}
		if b.Obstacles != nil {
			own.obstacles = asHandler("obstacles/"+b.Name, func(c ops.Call) (obstacles, error) {
				lines, err := b.Obstacles(c)
				return obstacles{lines}, err
			})
		}
		s.probes[b] = own
	}
	if device := backends.Device(); device != nil && device.Decide == nil {
		s.askDevice = asHandler("device/"+device.Name, describeDevice)
	}
	return s
}

func asHandler[R any](name string, run func(ops.Call) (R, error)) *ops.Part[ops.None, R] {
	return &ops.Part[ops.None, R]{Name: name, Run: func(c ops.Call, _ ops.None) (R, error) { return run(c) }}
}

// Handlers lists the handlers that a [Survey] may ask a worker to run.
func (s *Set) Handlers() []ops.Handler {
	var handlers []ops.Handler
	for _, b := range s.Backends {
		for _, offer := range b.Offers {
			if offer.Try != nil {
				handlers = append(handlers, s.trials[offer.Word])
			}
		}
		own := s.probes[b]
		if own.probe != nil {
			handlers = append(handlers, own.probe)
		}
		if own.examine != nil {
			handlers = append(handlers, own.examine)
		}
		if own.obstacles != nil {
			handlers = append(handlers, own.obstacles)
		}
		if b.Hunter != nil && b.Hunter.Ask != nil {
			handlers = append(handlers, b.Hunter.Ask)
		}
	}
	if s.askDevice != nil {
		handlers = append(handlers, s.askDevice)
	}
	return handlers
}

// deviceFirst lists the back ends with that of the device in front, since others build on it.
func (s *Set) deviceFirst() ops.Backends {
	device := s.Device()
	if device == nil {
		return s.Backends
	}
	others := slices.DeleteFunc(slices.Clone(s.Backends), func(b *ops.Backend) bool { return b == device })
	return append(ops.Backends{device}, others...)
}

// Titles names the back ends that have variables, as in "A, B and C".
func (s *Set) Titles() string {
	var titles []string
	for _, b := range s.Backends {
		if b.Prefix != "" {
			titles = append(titles, b.DisplayName())
		}
	}
	switch last := len(titles) - 1; last {
	case -1:
		return "its back ends"
	case 0:
		return titles[0]
	default:
		return strings.Join(titles[:last], ", ") + " and " + titles[last]
	}
}

// HasLabel reports whether a label is one whose built-in scenarios run only on request.
func (s *Set) HasLabel(label string) bool {
	return slices.ContainsFunc(s.Backends, func(b *ops.Backend) bool { return b.Label != "" && b.Label == label })
}

// Records reports whether a machine's record keeps a variable.
func (s *Set) Records(variable string) bool {
	return slices.ContainsFunc(s.Backends, func(b *ops.Backend) bool {
		return b.Prefix != "" && strings.HasPrefix(variable, b.Prefix)
	})
}

// Tunable reports whether a scenario may set the variable without --trust.
func (s *Set) Tunable(name, value string) bool {
	return slices.ContainsFunc(s.Backends, func(b *ops.Backend) bool {
		return b.Tunable != nil && b.Tunable(name, value)
	})
}

// IsLocal reports whether a variable means something only where it was set, as a list of visible devices does.
func IsLocal(variable string) bool { return strings.HasSuffix(variable, "_VISIBLE_DEVICES") }

// Portable gives the variables of a record that may be taken to another machine.
func (s *Set) Portable(h ops.Host) map[string]string {
	variables := h.Variables()
	maps.DeleteFunc(variables, func(name, value string) bool {
		malformed := strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00")
		return IsLocal(name) || malformed || !s.Tunable(name, value)
	})
	return variables
}

// Fields gives a machine's record as expressions see it, under the name `host`.
func (s *Set) Fields(h ops.Host) map[string]any {
	fields := map[string]any{ops.DeviceKey: h.Record.Text(ops.DeviceKey), "memory": int(h.Memory)}
	for _, b := range s.Backends {
		for _, key := range b.RecordKeys() {
			if key.InExpressions {
				fields[key.Name] = expressionValue(h.Record[key.Name])
			}
		}
	}
	return fields
}

func expressionValue(entry any) any {
	switch entry := entry.(type) {
	case nil:
		return ""
	case int64:
		return int(entry)
	default:
		return entry
	}
}

// ReportsErrors reports whether a back end says that a function only tells of an error that its caller found.
func (s *Set) ReportsErrors(function string) bool {
	return slices.ContainsFunc(s.Backends, func(b *ops.Backend) bool {
		return b.Fatal != nil && b.Fatal.MatchString(function)
	})
}

// Warnings gives the lines of a process's output that a back end takes for warnings.
func (s *Set) Warnings(output string) []string {
	var warnings []string
	for _, b := range s.Backends {
		if b.Warning == nil {
			continue
		}
		for _, match := range b.Warning.FindAllStringSubmatch(output, -1) {
			firstGroup := cmp.Or(match[1:]...)
			warnings = append(warnings, strings.TrimSpace(cmp.Or(firstGroup, match[0])))
		}
	}
	return warnings
}

// Explanations gives the causes of a failure that the back ends find in a process's output.
func (s *Set) Explanations(output string) []string {
	var causes []string
	for _, b := range s.Backends {
		if b.Explain == nil {
			continue
		}
		if cause := b.Explain(output); cause != "" {
			causes = append(causes, cause)
		}
	}
	return causes
}
