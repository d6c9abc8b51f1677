package machine

import (
	"cmp"
	"fmt"
	"maps"
	"sync"

	"scenariorunner/ops"
)

// Survey finds out what the machine offers under one combination of installs, each thing once
// and only when asked. It is safe for concurrent use. An error means that it could not tell,
// or that what is there is broken.
type Survey struct {
	choice *Choice
	at     Coordinates
	ask    Prober
	// settings holds the flags as the back ends have settled them.
	settings  ops.Settings
	decisions map[*ops.Backend]ops.Decision
	// deviceErr says why the device could not be asked whether it is emulated.
	deviceErr error
	// answers holds what each probe has found, by its handler.
	answers sync.Map
	// trials holds a function that gives the outcome of each trial, by [trialKey].
	trials sync.Map
}

// answer is the outcome of one probe.
type answer struct {
	once  sync.Once
	found ops.Finding
	err   error
}

func newSurvey(c *Choice, at Coordinates, ask Prober) *Survey {
	s := &Survey{choice: c, at: at, ask: ask, decisions: map[*ops.Backend]ops.Decision{}}
	s.decide()
	if c.askDevice != nil {
		s.askIfDeviceIsEmulated()
	}
	return s
}

// decide has the back ends make the choices that the flags leave open.
func (s *Survey) decide() {
	c := s.choice
	s.settings = c.settings(s.at)
	for _, b := range c.deviceFirst() {
		if b.Decide != nil && c.Displaced(b) == "" {
			s.decisions[b] = b.Decide(s.settings)
			maps.Copy(s.settings.Flags, s.decisions[b].Flags)
		}
		if b == c.Device() {
			s.settings.EmulatedDevice = s.emulation(b) != ""
		}
	}
}

// Coordinates gives the survey's combination of installs.
func (s *Survey) Coordinates() Coordinates { return s.at }

// Fits reports whether a case with these coordinates runs under the survey.
func (s *Survey) Fits(at Coordinates) bool {
	for flag, label := range at {
		if s.at[flag] != label {
			return false
		}
	}
	return true
}

// emulation gives the cause why a stand-in takes the place of a back end's library, or "".
func (s *Survey) emulation(b *ops.Backend) string { return s.decisions[b].Emulated }

// outOfUse gives the cause why a back end's own library is not looked for, or "".
func (s *Survey) outOfUse(b *ops.Backend) string {
	return cmp.Or(s.choice.Displaced(b), s.emulation(b))
}

// probes reports whether a demand calls for a back end's probe.
func (s *Survey) probes(d demand, b *ops.Backend) bool {
	wanted := d.Uses(b.Name) || d.Has(HostFields)
	return wanted && b.Probe != nil && s.outOfUse(b) == ""
}

// find probes a back end as closely as a demand calls for.
func (s *Survey) find(d demand, b *ops.Backend) (ops.Finding, error) {
	handlers := s.choice.probes[b]
	examines := d.Has(details)
	for _, offer := range requiredOffers(d.Needs, b) {
		examines = examines || offer.Lacking != nil
	}
	// The worker of a back end that is only recorded would serve no case.
	keep := d.Uses(b.Name)
	if examines && handlers.examine != nil {
		return s.askOnce(b, handlers.examine, keep)
	}
	return s.askOnce(b, handlers.probe, keep)
}

func (s *Survey) askOnce(b *ops.Backend, probe ops.Handler, keep bool) (ops.Finding, error) {
	entry, _ := s.answers.LoadOrStore(probe, &answer{})
	a := entry.(*answer)
	a.once.Do(func() {
		a.err = s.Ask(ops.Using(b), probe, &a.found, keep)
		if a.err != nil {
			a.err = fmt.Errorf("look for %s: %w", b.DisplayName(), a.err)
		}
		if a.err != nil && b.Remedy != "" {
			a.err = fmt.Errorf("%w\n(%s)", a.err, b.Remedy)
		}
	})
	return a.found, a.err
}

// Ask runs a handler without arguments in a worker for these needs. keep is as for a [Prober].
func (s *Survey) Ask(n ops.Needs, h ops.Handler, result any, keep bool) error {
	return s.askUnder(nil, n, h, result, keep)
}

func (s *Survey) askUnder(env Env, n ops.Needs, h ops.Handler, result any, keep bool) error {
	d, err := s.choice.demandOf(n)
	if err != nil {
		return err
	}
	return s.ask(s.settingsFor(d), env, h, result, keep)
}

// Lacking gives the cause why the machine cannot meet the needs, or "".
// It probes all that they concern, so that a broken library is never taken for an absent one.
func (s *Survey) Lacking(n ops.Needs) (string, error) { return s.LackingUnder(nil, n) }

// LackingUnder is [Survey.Lacking] for a process with variables of its own.
func (s *Survey) LackingUnder(env Env, n ops.Needs) (string, error) {
	d, err := s.choice.demandOf(n)
	if err != nil {
		return "", err
	}
	var firstCause string
	if d.Has(ops.NeedGPU) {
		firstCause = s.emulation(s.choice.Device())
	}
	for _, b := range s.choice.deviceFirst() {
		cause, err := s.lackingIn(d, b, env)
		if err != nil {
			return "", err
		}
		firstCause = cmp.Or(firstCause, cause)
	}
	// A device that could not be opened is an error only if nothing is lacking. If the probe has found
	// the device absent, the failure to open it is expected, and its cases skip.
	if firstCause == "" && d.Has(ops.NeedDevice) {
		return "", s.deviceErr
	}
	return firstCause, nil
}

// lackingIn gives the cause why one back end cannot meet its part of a demand, or "".
func (s *Survey) lackingIn(d demand, b *ops.Backend, env Env) (string, error) {
	required := requiredOffers(d.Needs, b)
	if required != nil && s.outOfUse(b) != "" {
		return s.outOfUse(b), nil
	}
	if !s.probes(d, b) {
		return "", nil
	}
	found, err := s.find(d, b)
	if err != nil || !d.Uses(b.Name) {
		return "", err
	}
	cause := found.Absent
	for _, offer := range required {
		if cause == "" && offer.Lacking != nil {
			cause = offer.Lacking(found)
		}
		if cause == "" && offer.Try != nil {
			if cause, err = s.try(b, offer.Word, env); err != nil {
				return "", err
			}
		}
	}
	return cause, nil
}

// Place says where a process of a case runs.
type Place struct {
	GPU int
	// Launched says that a launcher starts this process, and Remote is as in [ops.Settings].
	Launched, Remote bool
}

// Settings gives the settings of a worker whose case may have these needs.
func (s *Survey) Settings(n ops.Needs, at Place) (ops.Settings, error) {
	d, err := s.choice.demandOf(n)
	if err != nil {
		return ops.Settings{}, err
	}
	settings := s.settingsFor(d)
	settings.Remote = at.Remote
	if !settings.OnGPU || at.GPU == 0 {
		return settings, nil
	}

	settings.GPU = at.GPU
	host, err := s.Host(ops.NeedDevice)
	// A launcher may lead to a machine with more GPUs.
	if gpus := host.Record.Int(ops.GPUsKey); err == nil && int64(at.GPU) >= gpus && !at.Launched {
		err = ops.Lackingf("it needs %d GPUs, and this machine has %d", at.GPU+1, gpus)
	}
	return settings, err
}

func (s *Survey) settingsFor(d demand) ops.Settings {
	settings := s.settings
	settings.Needs = d.ofWorker
	settings.OnGPU = d.Has(ops.NeedDevice) && !settings.EmulatedDevice
	return settings
}
