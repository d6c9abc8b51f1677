package ops

import (
	"net/url"
	"regexp"
)

// Backend is a library or a tool that ops run on. Only Name is required. A
// program has the back ends of its [Platform], those that it lists, and those
// that its ops use.
type Backend struct {
	// Name is one lower-case word, such as "nixl". With a Probe it is a word of
	// `requires` and --require, a line of doctor, and a field of `host`.
	Name string
	// Title is its name in sentences, such as "NIXL". The default is Name.
	Title string
	// Flags go to every command that looks at the machine.
	Flags []Flag
	// CheckFlags refuses values that cannot go together.
	CheckFlags func(s Settings) error

	// Probe looks for the library, in a worker, once, and only when a case or a
	// report needs it. An error says that it is there but broken, which stops the run.
	Probe func(c Call) (Finding, error)
	// Offers are further words of `requires`. One with the back end's Name replaces the plain one.
	Offers []Offer
	// Label marks the built-in scenarios that run only when it is asked for. It hides no user's scenario.
	Label string

	// Prefix starts the names of the variables that are recorded, such as "NIXL_".
	Prefix string
	// Defaults gives the variables to set in a worker whose case uses the back end, unless the user has set or unset them.
	Defaults func(s Settings) map[string]string
	// Tunable reports whether a scenario or a bundle may set a variable without --trust.
	Tunable func(name, value string) bool

	// Wrap gives the command that a worker is to run under, such as a sanitizer's, or nil. It runs in that worker.
	Wrap func(s Settings) ([]string, error)
	// Start runs in every worker, before any handler. It gets the whole program's Tunable.
	Start func(s Settings, tunable func(name, value string) bool)
	// Inspect runs in every worker, at each [Moment], to see what a tool has found. Its error takes the place of any other.
	Inspect func(c Call, after Moment) error
	// Loaded gives the version of the library that this worker holds, or "". It is asked after each step until there is one.
	Loaded func() string
	// Warning matches the lines of a process's output that are warnings. Its first group that matched is the text.
	Warning *regexp.Regexp
	// Fatal matches the names of the library's functions that only report an error and abort. A crash's title names their caller.
	Fatal *regexp.Regexp

	// Hunter, if set, lets `runner hunt` look for bugs in the library.
	Hunter *Hunter
}

// Moment is what a worker has just done.
type Moment uint8

// The moments.
const (
	// Started comes once, when its device is open. An error keeps the worker from serving.
	Started Moment = iota
	// Handled follows each handler. An error fails that step.
	Handled
	// Tidied follows all else, such as the releases at the end of a case.
	Tidied
)

// Flag is a flag of a back end. [Settings.Flag] gives its value.
type Flag struct {
	// Help names the value in backquotes, as in "use the NIXL under `DIR`".
	Name, Help string
	// Variable, if set, names the environment variable that stands in when the flag is not given.
	Variable string
	// Path makes the value absolute, since a launcher may change folder.
	Path bool
	// Words, if any, are the values allowed. The first is the default.
	Words []string
	// Requires gives the word of --require that a value implies.
	Requires map[string]string
	// Watches, if set, refuses a value other than the default unless some case has one of these needs.
	Watches Need
	// Replayed lists the Words that a replay takes from its bundle, unless it is given
	// a flag of this back end. They must grant nothing, and hold on any machine.
	Replayed []string
}

// Finding is what a probe saw.
type Finding struct {
	// Absent is why the machine has no such library, with the remedy, or "".
	Absent string
	// Version is host.NAME, in expressions and in results. The default is "unknown".
	Version string
	// Facts go into the results as host.NAME_KEY, and replay names those that differ.
	Facts map[string]string
}

// Offer is something that a back end can be required for.
type Offer struct {
	Word string
	// Needs is what it asks of the [Platform] too.
	Needs Need
	// Lacking says why a library that was found does not offer this, or gives "".
	Lacking func(f Finding) string
	// Describe gives doctor's words for a machine that has it, and for what follows if it has not.
	Describe func(h Host) (has, without string)
}

// usesKey starts the keys of [Settings.Options] that name the back ends in use. No flag starts with it.
const usesKey = "-"

func (s *Settings) field(flag string) *string {
	return map[string]*string{"device": &s.Device, "gdr": &s.GDR, "gdr-lib": &s.GDRLib, "ucx": &s.UCX}[flag]
}

func (s Settings) options() url.Values {
	values, _ := url.ParseQuery(s.Options) // Only With and Using write it.
	return values
}

// Flag gives the value of a back end's flag.
func (s Settings) Flag(name string) string {
	if field := s.field(name); field != nil {
		return *field
	}
	return s.options().Get(name)
}

// With gives the settings with a flag's value replaced.
func (s Settings) With(flag, value string) Settings {
	if field := s.field(flag); field != nil {
		*field = value
		return s
	}
	values := s.options()
	values.Set(flag, value)
	s.Options = values.Encode()
	return s
}

// Uses reports whether the worker's case may use a back end.
// Such a worker serves only cases that use the same ones.
func (s Settings) Uses(backend string) bool { return s.options().Has(usesKey + backend) }

// Using gives the settings for a case that may use a back end.
func (s Settings) Using(backend string) Settings { return s.With(usesKey+backend, "") }
