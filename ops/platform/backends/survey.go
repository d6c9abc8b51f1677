package backends

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"scenariorunner/ops"
)

// Survey finds out what the machine offers under one install, each thing once
// and only when asked. It is safe for concurrent use. An error means that it
// could not tell, or that what is there is broken.
type Survey struct {
	choice   Choice
	install  install
	settings ops.Settings
	platform ops.Survey
	findings map[*ops.Backend]func() (ops.Finding, error)
}

func (c *Choice) survey(in install, ask ops.Prober) *Survey {
	v := &Survey{choice: *c, install: in, settings: c.settings(in.folder), findings: map[*ops.Backend]func() (ops.Finding, error){}}
	v.platform = c.Platform.Survey(v.settings, ask)
	for b, probe := range c.probes {
		v.findings[b] = sync.OnceValues(func() (found ops.Finding, err error) {
			settings, _, err := v.platform.Meet(0)
			if err == nil {
				err = ask(v.complete(settings, List{b}), probe, &ops.None{}, &found)
			}
			if err != nil {
				return found, fmt.Errorf("look for %s: %w", title(b), err)
			}
			return found, nil
		})
	}
	return v
}

// complete adds to a platform's settings what it need not know of.
func (v *Survey) complete(s ops.Settings, used List) ops.Settings {
	s.Trust, s.Untuned, s.Options = v.settings.Trust, v.settings.Untuned, v.settings.Options
	for _, b := range used {
		s = s.Using(b.Name)
	}
	return s
}

// demand is a set of needs, by who can meet them.
type demand struct {
	platform ops.Need
	// probed lists the back ends that must be found, and offers what more is asked of each.
	probed List
	offers map[*ops.Backend][]ops.Offer
	// used has those, and the ones without a probe.
	used List
}

func (v *Survey) resolve(n Needs) (d demand, err error) {
	d.platform = n.platform
	words := n.wordList()
	if words == nil {
		return d, nil
	}
	d.offers = map[*ops.Backend][]ops.Offer{}
	for _, b := range v.choice.List {
		for _, offer := range offers(b) {
			if slices.Contains(words, offer.Word) {
				d.platform, d.offers[b] = d.platform|offer.Needs, append(d.offers[b], offer)
			}
		}
		if b.Probe != nil && (d.offers[b] != nil || slices.Contains(words, everyWord)) {
			d.probed, d.used = append(d.probed, b), append(d.used, b)
		} else if slices.Contains(words, unprobed+b.Name) {
			d.used = append(d.used, b)
		}
	}
	for _, word := range words {
		if word != everyWord && !strings.HasPrefix(word, unprobed) && !slices.Contains(v.choice.Words(), word) {
			return d, fmt.Errorf("an op's traits use the back end %q, which the program does not list", word)
		}
	}
	return d, nil
}

// Lacking gives the cause why the machine cannot meet the needs, or "".
func (v *Survey) Lacking(n Needs) (string, error) {
	d, err := v.resolve(n)
	if err != nil {
		return "", err
	}
	_, lacking, err := v.platform.Meet(d.platform)
	for _, b := range d.probed {
		found, probeErr := v.findings[b]()
		lacking, err = cmp.Or(lacking, found.Absent), cmp.Or(err, probeErr)
		for _, offer := range d.offers[b] {
			if lacking == "" && err == nil && offer.Lacking != nil {
				lacking = offer.Lacking(found)
			}
		}
	}
	return lacking, err
}

// Place says where a process of a case runs.
type Place struct {
	GPU int
	// Launched says that a launcher starts this process, and Remote is as in [ops.Settings].
	Launched, Remote bool
}

// Settings gives those of a worker whose case may have these needs.
func (v *Survey) Settings(n Needs, at Place) (ops.Settings, error) {
	d, err := v.resolve(n)
	if err != nil {
		return ops.Settings{}, err
	}
	s, _, err := v.platform.Meet(d.platform)
	if s.Remote = at.Remote; err != nil || !OnGPU(s) || at.GPU == 0 {
		return v.complete(s, d.used), err
	}
	host, err := v.platform.Host(ops.NeedDevice)
	if s.GPU = at.GPU; err == nil && at.GPU >= host.GPUs && !at.Launched {
		err = ops.Lackingf("it needs %d GPUs, and this machine has %d", at.GPU+1, host.GPUs)
	}
	return v.complete(s, d.used), err
}

// Host gives the machine's record, complete as far as it concerns n. With an error, it still gives what it could find out.
func (v *Survey) Host(n Needs) (ops.Host, error) {
	d, err := v.resolve(n)
	var probing sync.WaitGroup
	probing.Go(func() {
		for _, b := range d.probed {
			_, _ = v.findings[b]() // It is remembered.
		}
	})
	h, platformErr := v.platform.Host(d.platform)
	probing.Wait()
	h.Runner, h.Backends, err = v.choice.Version, map[string]string{}, cmp.Or(err, platformErr)
	env := map[string]string{}
	maps.Copy(env, h.Env)
	for _, b := range d.probed {
		found, probeErr := v.findings[b]()
		if h.Backends[b.Name], err = "", cmp.Or(err, probeErr); found.Absent != "" || probeErr != nil {
			continue
		}
		h.Backends[b.Name] = cmp.Or(found.Version, "unknown")
		for key, value := range found.Facts {
			h.Backends[b.Name+"_"+key] = value
		}
		if b.Defaults != nil {
			maps.Copy(env, b.Defaults(v.settings.Using(b.Name)))
		}
	}
	h.Env = v.variables(env)
	return h, err
}

// variables puts the runner's own variables, and then the choice's, over the defaults.
func (v *Survey) variables(env map[string]string) map[string]string {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if _, isDefault := env[name]; isDefault || v.choice.Own().Records(name) {
			env[name] = value
		}
	}
	for name, value := range v.choice.Env {
		if value == nil {
			delete(env, name)
		} else {
			env[name] = *value
		}
	}
	return env
}
