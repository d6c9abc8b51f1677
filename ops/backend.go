package ops

import (
	"cmp"
	"regexp"
	"slices"

	"scenariorunner/native/device"
)

// Backend is a library or a tool that ops run on. Only Name is required.
//
// The fields stand in the order in which a run comes to them: the command line,
// the look at the machine, the start of a worker, and the reports.
type Backend struct {
	// Name is one lower-case word, such as "nixl". With a Probe it is a word of
	// `requires` and --require, a line of doctor, and a field of `host`.
	Name string
	// Title is the back end's name in sentences, such as "NIXL". The default is Name.
	Title string
	// Related lists the back ends that a program gets along with this one, such as its compiler.
	Related []*Backend
	// BuiltOn names the back ends whose libraries this one loads by itself, so that their variables apply to it.
	BuiltOn []string
	// Needs holds further requirements of every step that uses this back end.
	Needs Needs
	// Features names the parts of the library that a step can ask for by [Feature].
	// [Settings.Needs] tells a worker which of them its case may use.
	Features []string
	// Label names a label of built-in scenarios, which then run only when the user asks for that label.
	// It hides none of the user's own scenarios.
	Label string

	// Flags go to every command that looks at the machine.
	Flags []Flag
	// CheckFlags refuses values that cannot go together.
	CheckFlags func(s Settings) error

	// Decide makes the choices that the flags leave open. It runs in the runner's own process, so it must load
	// no library. The back end of the device decides first, so the others can go by [Settings.EmulatedDevice].
	Decide func(s Settings) Decision
	// Probe looks for the library, in a worker, once, and only when a case or a
	// report needs it. An error says that the library is there but broken, which stops the run.
	Probe func(c Call) (Finding, error)
	// Examine is a slower probe that finds out more. It takes the place of Probe
	// for the whole record of a machine, and for [Offer.Lacking].
	Examine func(c Call) (Finding, error)
	// Remedy is added to the error of a probe.
	Remedy string
	// Obstacles tries the library out in a worker, for doctor, and says what it cannot do on this machine.
	Obstacles func(c Call) ([]string, error)
	// Offers are further words of `requires`. An offer whose word is the back end's Name
	// replaces the default offer: see [Backend.AllOffers].
	Offers []Offer

	// Prefix starts the names of the variables that are recorded, such as "NIXL_".
	Prefix string
	// Defaults gives the variables that every worker gets, unless the user has set or unset them.
	// A worker whose case does not use the back end gets them too, as the user's own code may load the library.
	Defaults func(s Settings) map[string]string
	// Tunable reports whether a scenario or a bundle may set a variable without --trust.
	Tunable func(name, value string) bool

	// Executable gives another build of the program for a worker to become, or "".
	// It runs in each worker whose case uses the back end, before any library loads.
	Executable func(s Settings) (path string, err error)
	// Wrap gives the command that a worker is to run under, such as a sanitizer's, or nil. It runs in that worker.
	Wrap func(s Settings) ([]string, error)
	// Start runs in every worker, before any handler. tunable asks the Tunable of all back ends.
	Start func(s Settings, tunable func(name, value string) bool)
	// OpenDevice gives the device of [Call.Device], at most once in a worker.
	// If the back end has Decide, that must set [Decision.Emulated] when the device is emulated.
	// Without Decide, each run opens the device once more, to ask it whether it is emulated.
	// If several back ends of a program have this function, the last is used: see [Backends.Displaced].
	OpenDevice func(s Settings) (device.Device, error)
	// Install describes the libraries that a worker with these settings is to use, so that the
	// user's own code gets them too. It must load nothing.
	Install func(s Settings) Install
	// Inspect runs in every worker, at each [Moment], to see what a tool has found.
	// Its error takes the place of any other.
	Inspect func(c Call, after Moment) error
	// EndCase runs in every worker whose case has passed, before the case's resources are released.
	// It reports what it finds through the checks of [Call.Watch], which run afterwards.
	EndCase func(c Call)
	// Stop runs in every worker that ends by itself, on any thread and perhaps twice.
	// A handler that has overrun may still be at work.
	Stop func()
	// Loaded gives the version of the library that this worker holds, or "".
	// The worker calls it after each step until it gives a version. Without it, a process
	// that uses a back end with installs is recorded with the version of its install.
	Loaded func() string

	// Keys describes the entries that Decide and the probes put into a [Record] of their own.
	Keys []RecordKey
	// Summary describes the entries of Keys in a few words, for the line that names the libraries of a run.
	Summary func(r Record) string
	// Warning matches the lines of a process's output that are warnings. Its first group that matched is the text.
	Warning *regexp.Regexp
	// Explain reads the output of a failed case's process, and gives a cause that it shows, with the remedy, or "".
	// The cause is added to the failure's message.
	Explain func(output string) string
	// Fatal matches the names of the library's functions that only report an error and abort.
	// A crash's title names their caller.
	Fatal *regexp.Regexp

	// Hunter, if set, lets `runner hunt` look for bugs in the library.
	Hunter *Hunter
}

// DisplayName gives the back end's name in sentences.
func (b *Backend) DisplayName() string { return cmp.Or(b.Title, b.Name) }

// HasInstalls reports whether the back end has a flag that names installs.
func (b *Backend) HasInstalls() bool {
	return slices.ContainsFunc(b.Flags, func(flag Flag) bool { return flag.Installs })
}

// AllOffers gives the back end's Offers, with a default offer of its own name if it has a probe.
func (b *Backend) AllOffers() []Offer {
	hasOwnName := slices.ContainsFunc(b.Offers, func(offer Offer) bool { return offer.Word == b.Name })
	if b.Probe == nil || hasOwnName {
		return b.Offers
	}
	return append([]Offer{{Word: b.Name}}, b.Offers...)
}

// Flag is a flag of a back end. [Settings.Flag] gives its value.
type Flag struct {
	Name string
	// Help names the value in backquotes, as in "use the NIXL under `DIR`".
	Help string
	// Variable, if set, names the environment variable that stands in when the flag is not given.
	Variable string
	// Path makes the value absolute, since a launcher may change folder.
	Path bool
	// Installs says that the value is the path of an install, which users may name, as in NAME=PATH.
	// The flag must have its back end's name. With a NAME, or given several times, it adds that axis to every scenario.
	// An entry of `procs` gets a key of that name too, which pins the process to one install.
	Installs bool
	// Folder refuses an install that is a file.
	Folder bool
	// Words, if any, are the values allowed. The first is the default.
	Words []string
	// Requires maps a value of the flag to the word of --require that the value implies.
	Requires map[string]string
	// Watches marks the flag of a tool that watches workers with these needs.
	// A value other than the default is refused unless some case has these needs.
	Watches Needs
	// Replayed lists the Words that a replay takes from its bundle, unless it is given
	// a flag of this back end. They must grant nothing, and hold on any machine.
	Replayed []string
}

// Default gives the flag's value when neither the command line nor its Variable has one.
func (f Flag) Default() string {
	if len(f.Words) == 0 {
		return ""
	}
	return f.Words[0]
}

// PathWord gives the word for the path of an install in messages.
func (f Flag) PathWord() string {
	if f.Folder {
		return "DIR"
	}
	return "PATH"
}

// Decision holds the choices of [Backend.Decide], which are made before any probe.
type Decision struct {
	// Flags replaces the values of flags for all workers, such as [Auto] by what it comes to on this machine.
	Flags map[string]string
	// Emulated is set if a stand-in takes the library's place. The back end is then never probed, and its
	// steps run. A case that requires the real thing is skipped, with this text as the cause.
	Emulated string
	// Record holds the entries of the machine's record that stand until a probe replaces them.
	Record Record
}

// Finding is the result of a probe.
type Finding struct {
	// Absent says why the machine has no such library, with the remedy, or "".
	Absent string
	// Version is host.NAME, in expressions and in results. The default is "unknown".
	Version string
	// Facts go into the results as host.NAME_KEY, and replay names those that differ.
	Facts map[string]string
	// Record goes into the results in place of Version and Facts, if the back end has [Backend.Keys].
	Record Record
	// Config lists the files from which the library has taken variables, the weakest first.
	Config []ConfigFile
}

// Offer is a word of `requires` that a back end can satisfy, such as "ucx-cuda".
type Offer struct {
	Word string
	// Needs holds the word's requirements besides the library, such as [NeedGPU].
	Needs Needs
	// Lacking says why a library that was found does not offer this, or gives "".
	Lacking func(f Finding) string
	// Try is like Lacking, for a word that depends on the variables in force. It runs in a worker
	// that has the variables of a case's process, once for each set of them.
	Try func(c Call) (lacking string, err error)
	// Describe gives two texts for doctor: has describes a machine that satisfies the word,
	// and without tells the user of any other machine the consequence.
	Describe func(h Host) (has, without string)
}

// Moment is a point in a worker's life at which [Backend.Inspect] runs.
type Moment uint8

// The moments.
const (
	// Started comes once, when the worker's device is open. An error keeps the worker from serving.
	Started Moment = iota
	// Handled follows each handler. An error fails that step.
	Handled
	// Tidied follows all else, such as the releases at the end of a case.
	Tidied
)
