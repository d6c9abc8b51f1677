package machine

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// Machine has a survey for each combination of installs. It is safe for concurrent use.
type Machine struct {
	choice  *Choice
	surveys []*Survey
}

// Env holds a process's own variables, over those of the run. nil unsets a variable.
type Env = map[string]*string

// Prober runs a handler without arguments in a worker that has the given settings and variables.
// With keep, the worker goes on to serve cases. Otherwise it ends, since its library may be large.
type Prober func(s ops.Settings, env Env, h ops.Handler, result any, keep bool) error

// Look starts a look at the machine. It loads no library in this process: ask runs each probe in a worker.
// Later changes to the choice do not reach the machine.
func (c *Choice) Look(ask Prober) *Machine {
	m := &Machine{choice: new(*c)}
	for _, at := range c.combinations() {
		m.surveys = append(m.surveys, newSurvey(m.choice, at, ask))
	}
	return m
}

// Under gives the survey for a case with these coordinates.
func (m *Machine) Under(at Coordinates) *Survey {
	if m.choice.preferred != nil {
		at = m.choice.preferred
	}
	return m.surveyAt(at)
}

// surveyAt gives the first survey that fits the coordinates.
func (m *Machine) surveyAt(at Coordinates) *Survey {
	for _, survey := range m.surveys {
		if survey.Fits(at) {
			return survey
		}
	}
	return m.surveys[0]
}

// Combinations counts the combinations of installs.
func (m *Machine) Combinations() int { return len(m.surveys) }

// Serving lists the surveys that cases run under.
func (m *Machine) Serving() []*Survey {
	if m.choice.preferred != nil {
		return []*Survey{m.Under(nil)}
	}
	return m.surveys
}

// Preferring gives the same machine, with one survey serving every case.
func (m *Machine) Preferring(at Coordinates) *Machine {
	choice := *m.choice
	choice.Prefer(at)
	return &Machine{choice: &choice, surveys: m.surveys}
}

// Insist gives an error unless every install has what the flags require, and
// nothing that the flags or the cases concern is broken.
func (m *Machine) Insist(concerns ops.Needs) error {
	c := m.choice
	for _, flag := range c.PlainFlags() {
		if c.watches(flag) && concerns != Everything && !c.Implies(concerns, flag.Watches) {
			return fmt.Errorf("--%s %s would check nothing: no selected case uses what it watches",
				flag.Name, c.Value(flag))
		}
	}
	for _, survey := range m.surveys {
		if _, err := survey.Lacking(concerns.With(c.concerns())); err != nil {
			return err
		}
		for _, required := range c.requirements() {
			lacking, err := survey.Lacking(ops.Requiring(required.word))
			if err != nil {
				return err
			}
			if lacking != "" {
				return fmt.Errorf("%s: %s", required.flag, lacking)
			}
		}
	}
	return nil
}

// Host gives the machine's record, as far as the flags and n concern it. With several installs, it tells of them all.
// What a run depends on has been insisted on, so anything else that is broken only leaves a gap.
func (m *Machine) Host(n ops.Needs) ops.Host {
	return m.hostOf(m.Serving(), n)
}

// Summary names, in one line, the libraries that steps with needs can use under the installs of surveys.
// recorded must be the needs that the caller gave to [Machine.Host], so that Summary starts no new probe.
func (m *Machine) Summary(surveys []*Survey, recorded, needs ops.Needs) string {
	// The installs are named in the order of the command line.
	inOrder := slices.DeleteFunc(slices.Clone(m.surveys), func(s *Survey) bool { return !slices.Contains(surveys, s) })
	if len(inOrder) == 0 {
		return ""
	}
	var unused ops.Backends
	for _, b := range m.choice.Backends {
		if !m.choice.Reaches(needs, b) {
			unused = append(unused, b)
		}
	}
	return m.hostOf(inOrder, recorded).SummaryWithout(unused)
}

func (m *Machine) hostOf(surveys []*Survey, n ops.Needs) ops.Host {
	n = n.With(m.choice.concerns())
	var hosts []ops.Host
	for _, survey := range surveys {
		host, _ := survey.Host(n)
		hosts = append(hosts, host)
	}
	return joinHosts(hosts)
}

// joinHosts makes one record of those of several installs.
func joinHosts(hosts []ops.Host) ops.Host {
	joined := hosts[0]
	joined.Record = maps.Clone(joined.Record)
	for key := range joined.Record {
		var values []any
		for _, host := range hosts {
			values = append(values, host.Record[key])
		}
		joined.Record[key] = joinEntries(values)
	}
	// The files of an install are weaker than the user's, which all installs share.
	for _, host := range hosts[1:] {
		unlisted := slices.DeleteFunc(slices.Clone(host.Config), func(file ops.ConfigFile) bool {
			samePath := func(listed ops.ConfigFile) bool { return listed.Path == file.Path }
			return slices.ContainsFunc(joined.Config, samePath)
		})
		joined.Config = append(unlisted, joined.Config...)
	}
	return joined
}

// joinEntries lists the texts that differ between installs. Of lists and bools it keeps what holds for all.
func joinEntries(values []any) any {
	switch first := values[0].(type) {
	case string:
		var distinct []string
		for _, value := range values {
			if text, _ := value.(string); !slices.Contains(distinct, text) {
				distinct = append(distinct, text)
			}
		}
		return strings.Join(distinct, ", ")
	case []string:
		common := slices.Clone(first)
		for _, value := range values {
			other, _ := value.([]string)
			common = slices.DeleteFunc(common, func(item string) bool { return !slices.Contains(other, item) })
		}
		return common
	case bool:
		return !slices.ContainsFunc(values, func(value any) bool { return value != true })
	default:
		return first
	}
}

// Jobs gives the number of cases with these needs that a machine can run at once.
func (m *Machine) Jobs(h ops.Host, n ops.Needs) int {
	const memoryPerJob = 2 << 30
	// Processes that share a GPU take turns on it, and each pays for a context, so more of them gain nothing.
	const mostOnGPU = 4
	jobs := min(runtime.GOMAXPROCS(0), int(h.Memory/memoryPerJob))
	if m.choice.Implies(n, ops.NeedDevice) && !h.EmulatesDevice() {
		jobs = min(jobs, mostOnGPU, int(h.Record.Int(ops.GPUMemoryKey)/memoryPerJob))
	}
	return max(jobs, 1)
}
