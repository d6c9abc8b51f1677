package machine

import (
	"cmp"
	"fmt"
	"maps"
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
	// Installs holds all the values of each flag that names installs, by the flag's name.
	Installs map[string][]string
	// Require holds the words of --require.
	Require []string
	// Trust, Remote and Untuned are as in [ops.Settings].
	Trust, Remote, Untuned bool
	// Env holds variables for all workers, over the runner's own. nil unsets one.
	Env map[string]*string
	// Version is the runner's, for the record.
	Version string

	// preferred is set if one combination of installs serves every case: see [Choice.Prefer].
	preferred Coordinates
}

// Gives reports whether the command line has a flag.
func (c *Choice) Gives(flag string) bool {
	_, given := c.Given[flag]
	return given
}

// Value gives a flag's value: from the command line, else from its variable, else its default.
func (c *Choice) Value(flag ops.Flag) string {
	if c.Gives(flag.Name) {
		return c.Given[flag.Name]
	}
	return cmp.Or(os.Getenv(flag.Variable), flag.Default())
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
func (c *Choice) Untune(survey *Survey, n ops.Needs) map[string]string {
	// A scenario need not set the defaults.
	variables := c.Portable(survey.withoutDefaults(n))

	c.Untuned = true
	c.Env = map[string]*string{}
	for name := range variables {
		c.Env[name] = nil
	}
	return variables
}

// settings gives what the flags say, under a combination of installs, before any back end has decided.
func (c *Choice) settings(at Coordinates) ops.Settings {
	s := ops.Settings{Flags: map[string]string{}, Trust: c.Trust, Remote: c.Remote, Untuned: c.Untuned}
	for _, flag := range c.InstallFlags() {
		path := os.Getenv(flag.Variable)
		if in, given := c.installAt(flag.Name, at); given {
			path = in.path
		}
		s.Flags[flag.Name] = absolute(path)
	}
	for _, flag := range c.PlainFlags() {
		s.Flags[flag.Name] = c.Value(flag)
		if flag.Path {
			s.Flags[flag.Name] = absolute(c.Value(flag))
		}
	}
	return s
}

func absolute(path string) string {
	full, err := filepath.Abs(path)
	if path == "" || err != nil {
		return path
	}
	return full
}

// Check refuses flags that cannot go together, and the flags of a displaced back end.
func (c *Choice) Check() error {
	for _, b := range c.Backends {
		for _, flag := range b.Flags {
			if cause := c.Displaced(b); cause != "" && c.Gives(flag.Name) {
				return fmt.Errorf("--%s has no use: %s", flag.Name, cause)
			}
		}
		if b.CheckFlags == nil {
			continue
		}
		if err := b.CheckFlags(c.settings(nil)); err != nil {
			return err
		}
	}
	return nil
}

// requirement is a word of `requires` that the command line insists on, with the flag that does so.
type requirement struct{ word, flag string }

func (c *Choice) requirements() []requirement {
	var all []requirement
	for _, flag := range c.PlainFlags() {
		value := c.Value(flag)
		if word := flag.Requires[value]; word != "" {
			all = append(all, requirement{word, "--" + flag.Name + " " + value})
		}
	}
	for _, word := range c.Require {
		all = append(all, requirement{word, "--require " + word})
	}
	return all
}

// concerns gives what the flags alone ask to be looked at: what they require, and each library whose path they give.
func (c *Choice) concerns() ops.Needs {
	var concerns ops.Needs
	for _, r := range c.requirements() {
		concerns = concerns.With(ops.Requiring(r.word))
	}
	for _, b := range c.Backends {
		for _, flag := range b.Flags {
			if flag.Words == nil && c.Gives(flag.Name) {
				concerns = concerns.With(ops.Using(b))
			}
		}
	}
	return concerns
}

// FlagWords gives the flags that take words, where they are not at their default, as a command line has them.
func (c *Choice) FlagWords() []string {
	var words []string
	for _, flag := range c.PlainFlags() {
		if value := c.Value(flag); flag.Words != nil && value != flag.Default() {
			words = append(words, "--"+flag.Name, value)
		}
	}
	return words
}

// Recorded gives what a bundle keeps of the choice: the flags that take words, and never a path to load.
func (c *Choice) Recorded() map[string]string {
	recorded := map[string]string{}
	for _, flag := range c.PlainFlags() {
		if flag.Words != nil {
			recorded[flag.Name] = c.Value(flag)
		}
	}
	return recorded
}

// Adopt takes over the recorded values that hold on any machine, for each back end of which no flag was given.
func (c *Choice) Adopt(recorded map[string]string) {
	adopted := map[string]string{}
	for _, b := range c.Backends {
		anyGiven := slices.ContainsFunc(b.Flags, func(flag ops.Flag) bool { return c.Gives(flag.Name) })
		if anyGiven || c.Displaced(b) != "" {
			continue
		}
		for _, flag := range b.Flags {
			if value := recorded[flag.Name]; slices.Contains(flag.Replayed, value) {
				adopted[flag.Name] = value
			}
		}
	}
	maps.Copy(c.Given, adopted)
}

// Watchers gives the flags that put workers under a tool, each with its value.
func (c *Choice) Watchers() []string {
	var flags []string
	for _, flag := range c.PlainFlags() {
		if c.watches(flag) {
			flags = append(flags, "--"+flag.Name+" "+c.Value(flag))
		}
	}
	return flags
}

// watches reports whether a flag puts workers under a tool.
func (c *Choice) watches(flag ops.Flag) bool {
	return flag.Watches != ops.Needs{} && c.Value(flag) != flag.Default()
}

// AdoptWatchers takes over the recorded tools that watch workers, unless the command
// line names them. It is for a failure that such a tool may be alone in seeing.
func (c *Choice) AdoptWatchers(recorded map[string]string) {
	for _, flag := range c.PlainFlags() {
		value := recorded[flag.Name]
		watched := flag.Watches != ops.Needs{} && value != flag.Default() && slices.Contains(flag.Words, value)
		if watched && !c.Gives(flag.Name) {
			c.Given[flag.Name] = value
		}
	}
}
