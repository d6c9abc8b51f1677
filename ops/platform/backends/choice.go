package backends

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// Choice is what a command line says of the back ends.
type Choice struct {
	*Set
	// Given holds the values of the flags that were given, of any kind, by name.
	Given map[string]string
	// Installs holds the values of [InstallFlag], and Require the words of --require.
	Installs, Require []string
	// Trust, Remote and Untuned are as in [ops.Settings].
	Trust, Remote, Untuned bool
	// Env holds variables for all workers, over the runner's own. nil unsets one.
	Env map[string]*string
	// Version is the runner's, for the record.
	Version string

	// preferred says that the first install serves every case: see [Choice.Prefer].
	preferred bool
}

// Value gives what a flag comes to.
func (c *Choice) Value(flag ops.Flag) string {
	if c.Gives(flag.Name) {
		return c.Given[flag.Name]
	}
	return cmp.Or(os.Getenv(flag.Variable), cmp.Or(flag.Words...))
}

// Gives reports whether the command line has a flag.
func (c *Choice) Gives(flag string) bool {
	_, given := c.Given[flag]
	return given
}

// Environ gives the variables that a worker starts with.
func (c *Choice) Environ() []string {
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := c.Env[name]
		return replaced
	})
	for name, value := range c.Env {
		if value != nil {
			environ = append(environ, name+"="+*value)
		}
	}
	return environ
}

// Untune gives the portable variables that a case with these needs has from the
// shell, from Env and from files, and keeps them from all workers to come.
func (c *Choice) Untune(m Machine, n Needs) map[string]string {
	h, _ := m[0].Host(Needs{}) // It has no defaults, which a scenario need not set.
	loaded, _ := m[0].Host(n)
	h.Config, c.Untuned, c.Env = loaded.Config, true, map[string]*string{}
	variables := c.Portable(h)
	for name := range variables {
		c.Env[name] = nil
	}
	return variables
}

func (c *Choice) settings(install string) ops.Settings {
	s := ops.Settings{Trust: c.Trust, Remote: c.Remote, Untuned: c.Untuned}
	set := func(flag ops.Flag, value string) {
		if full, err := filepath.Abs(value); err == nil && flag.Path && value != "" {
			value = full
		}
		s = s.With(flag.Name, value)
	}
	set(InstallFlag, install)
	for _, flag := range c.Flags() {
		set(flag, c.Value(flag))
	}
	return s
}

// Check refuses flags that cannot go together.
func (c *Choice) Check() error {
	for _, b := range c.List {
		if b.CheckFlags != nil {
			if err := b.CheckFlags(c.settings("")); err != nil {
				return err
			}
		}
	}
	return nil
}

// concerns gives what the flags alone ask to be looked at: what is required, and each library that is named.
func (c *Choice) concerns() Needs {
	concerns := Required(c.Require...)
	if len(c.Installs) > 0 {
		concerns.platform |= ops.NeedUCX
	}
	for _, b := range c.List {
		if c.names(b) {
			concerns = concerns.With(Declared(0, []*ops.Backend{b}))
		}
	}
	return concerns
}

// names reports whether one of a back end's flags was given.
func (c *Choice) names(b *ops.Backend) bool {
	return slices.ContainsFunc(b.Flags, func(flag ops.Flag) bool { return c.Gives(flag.Name) })
}

// FlagWords gives the flags that take words, where they are not at their default, as a command line has them.
func (c *Choice) FlagWords() (words []string) {
	for _, flag := range c.Flags() {
		if value := c.Value(flag); flag.Words != nil && value != flag.Words[0] {
			words = append(words, "--"+flag.Name, value)
		}
	}
	return words
}

// Recorded is what a bundle keeps of a choice: the flags that take words, and never a path to load.
type Recorded struct {
	Device string `json:"device"`
	GDR    string `json:"gdr"`
	// Others holds the flags of further back ends, by name.
	Others map[string]string `json:"backends,omitempty"`
	// Axis holds the labels of the installs' axis.
	Axis []string `json:"ucx_axis,omitempty"`
}

// Record gives the choice for a bundle whose case has this axis of installs.
func (c *Choice) Record(axis []string) Recorded {
	s := c.settings("")
	r := Recorded{Device: s.Device, GDR: s.GDR, Others: map[string]string{}, Axis: axis}
	for _, flag := range c.Own().Flags() {
		if flag.Words != nil {
			r.Others[flag.Name] = c.Value(flag)
		}
	}
	return r
}

// Adopt takes over the recorded values that hold on any machine, for each back end that the command line does not name.
func (c *Choice) Adopt(r Recorded) {
	released := ops.Settings{Device: r.Device, GDR: r.GDR}
	for _, b := range slices.DeleteFunc(slices.Clone(c.List), c.names) {
		for _, flag := range b.Flags {
			if value := cmp.Or(released.Flag(flag.Name), r.Others[flag.Name]); slices.Contains(flag.Replayed, value) {
				c.Given[flag.Name] = value
			}
		}
	}
}

// Watchers gives the flags that put workers under a tool, each with its value.
func (c *Choice) Watchers() (flags []string) {
	for _, flag := range c.Flags() {
		if value := c.Value(flag); flag.Watches != 0 && value != cmp.Or(flag.Words...) {
			flags = append(flags, "--"+flag.Name+" "+value)
		}
	}
	return flags
}

// AdoptWatchers takes over the recorded tools that watch workers, unless the command
// line names them. It is for a failure that such a tool may be alone in seeing.
func (c *Choice) AdoptWatchers(r Recorded) {
	for _, flag := range c.Flags() {
		if value := r.Others[flag.Name]; flag.Watches != 0 && !c.Gives(flag.Name) && slices.Index(flag.Words, value) > 0 {
			c.Given[flag.Name] = value
		}
	}
}
