package backends

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"scenariorunner/ops"
)

// Machine has a survey for each install that was named, or one for the default.
type Machine []*Survey

// Look starts a look at the machine. It loads no library in this process: ask runs each probe in a worker.
func (c *Choice) Look(ask ops.Prober) (m Machine) {
	for _, text := range c.Installs {
		m = append(m, c.survey(parseInstall(text), ask))
	}
	if m == nil {
		return Machine{c.survey(install{}, ask)}
	}
	return m
}

// Under gives the survey for a place on the installs' axis.
func (m Machine) Under(place int) *Survey { return m.serving()[place%len(m.serving())] }

// serving lists the surveys of the installs that cases run on.
func (m Machine) serving() Machine {
	if m[0].choice.preferred {
		return m[:1]
	}
	return m
}

// Insist gives an error unless every install has what the flags require, and
// nothing that the flags or the cases concern is broken.
func (m Machine) Insist(concerns Needs) error {
	c := &m[0].choice
	var demands [][2]string
	for _, flag := range c.Flags() {
		value := c.Value(flag)
		if flag.Requires[value] != "" {
			demands = append(demands, [2]string{"--" + flag.Name + " " + value, flag.Requires[value]})
		}
		if d, _ := m[0].resolve(concerns); flag.Watches != 0 && flag.Watches&d.platform == 0 && value != cmp.Or(flag.Words...) {
			return fmt.Errorf("--%s %s would check nothing: no selected case uses what it watches", flag.Name, value)
		}
	}
	for _, word := range c.Require {
		demands = append(demands, [2]string{"--require " + word, word})
	}
	for _, v := range m {
		if _, err := v.Lacking(concerns.With(c.concerns())); err != nil {
			return err
		}
		for _, demand := range demands {
			if lacking, err := v.Lacking(Required(demand[1])); err != nil {
				return err
			} else if lacking != "" {
				return fmt.Errorf("%s: %s", demand[0], lacking)
			}
		}
	}
	return nil
}

// Host gives the machine's record, as far as the flags and n concern it. With several installs, it lists them all.
// What a run depends on has been insisted on, so anything else that is broken only leaves a gap.
func (m Machine) Host(n Needs) ops.Host {
	n = n.With(m[0].choice.concerns())
	host, _ := m[0].Host(n)
	for _, v := range m.serving()[1:] {
		other, _ := v.Host(n)
		host.UCX, host.UCXPath = host.UCX+", "+other.UCX, host.UCXPath+", "+other.UCXPath
		host.UCXTransports = slices.DeleteFunc(slices.Clone(host.UCXTransports), func(name string) bool { return !slices.Contains(other.UCXTransports, name) })
		host.UCXCUDA = host.UCXCUDA && other.UCXCUDA
		known := func(f ops.ConfigFile) bool {
			return slices.ContainsFunc(host.Config, func(g ops.ConfigFile) bool { return f.Path == g.Path })
		}
		host.Config = append(slices.DeleteFunc(slices.Clone(other.Config), known), host.Config...)
	}
	return host
}

// Jobs gives the number of cases with these needs that a machine can run at once.
func Jobs(h ops.Host, n Needs) int {
	// Processes that share a GPU take turns on it, and each pays for a context, so more of them gain nothing.
	const memoryPerJob, mostOnGPU = 2 << 30, 4
	jobs := min(runtime.GOMAXPROCS(0), int(h.Memory/memoryPerJob))
	if n.Has(Device) && h.Device == ops.CUDA {
		jobs = min(jobs, mostOnGPU, int(h.GPUMemory/memoryPerJob))
	}
	return max(jobs, 1)
}
