package plan

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lifetime"
)

// Lives follows the handles of a case before a run, by the effects that its ops declare.
// The zero value is ready for a walk.
//
// The end of a round needs no record here, since the names of the round's handles end with it.
type Lives struct {
	// processes holds the latest life of each process, by name.
	processes map[string]*lifetime.Life
	// rounds holds the rounds that are under way, outermost first.
	rounds []*watchedRound
}

// watchedRound notes whether a round ends anything that it has not made.
type watchedRound struct {
	made       map[*lifetime.Life]bool
	endedOlder bool
}

// Process gives the life of a process, or nil if the name is unknown. A process that has ended starts afresh.
func (ls *Lives) Process(name string) *lifetime.Life {
	if name == "" {
		return nil
	}
	life := ls.processes[name]
	if life != nil && !life.Ended() {
		return life
	}
	if ls.processes == nil {
		ls.processes = map[string]*lifetime.Life{}
	}
	ls.processes[name] = ls.begin(nil)
	return ls.processes[name]
}

// Make gives the life of a step's result. It lies within the step's `parent` argument, or else within its process.
func (ls *Lives) Make(in *Instance) *lifetime.Life {
	parent := in.Parent()
	// A copy belongs to the step's process, and may outlast its original.
	if parent == nil || parent.Copied {
		return ls.begin(ls.Process(in.Proc))
	}
	return ls.begin(parent.Object.Life)
}

func (ls *Lives) begin(parent *lifetime.Life) *lifetime.Life {
	life := lifetime.New(parent)
	for _, round := range ls.rounds {
		round.made[life] = true
	}
	return life
}

// Apply records the ends that a step brings about: of the handles that it releases, or of its process.
// certain says that the step is sure to run and to succeed.
func (ls *Lives) Apply(in *Instance, certain bool) {
	if in.Op.Ends != nil && in.Known() && in.Op.Ends(in.Args.Interface()) {
		ls.end(ls.Process(in.Proc), lifetime.ProcessEnded, in, certain)
	}
	for _, use := range in.Handles {
		if use.Object != nil && use.Field.Is("released") {
			ls.end(use.Object.Life, in.ReleaseCause(), in, certain)
		}
	}
}

func (ls *Lives) end(life *lifetime.Life, cause lifetime.Cause, in *Instance, certain bool) {
	if life == nil {
		return
	}
	if certain {
		life.End(cause, new(in.Place()))
	} else {
		life.MayEnd(cause)
	}
	for _, round := range ls.rounds {
		if !round.made[life] {
			round.endedOlder = true
		}
	}
}

// Round calls body for one round of a repeat. It reports whether the
// round may have ended something older than itself, which the next round then lacks.
func (ls *Lives) Round(body func()) bool {
	round := &watchedRound{made: map[*lifetime.Life]bool{}}
	ls.rounds = append(ls.rounds, round)
	body()
	ls.rounds = ls.rounds[:len(ls.rounds)-1]
	return round.endedOlder
}

// StandingOf says whether a step can take a handle in the way that it asks for: itself, or as a copy.
func StandingOf(use yamleval.Use) lifetime.Standing {
	switch {
	case use.Object == nil:
		return lifetime.Undecided
	case use.Copied:
		return use.Object.Life.CopyStanding()
	default:
		return use.Object.Life.Standing()
	}
}

// Parent gives the handle within which the step's result lies, or nil.
func (in *Instance) Parent() *yamleval.Use {
	for i, use := range slices.Backward(in.Handles) {
		if use.Object != nil && use.Field.Is("parent") {
			return &in.Handles[i]
		}
	}
	return nil
}

// ReleaseCause says how the step ends the handles that it releases.
func (in *Instance) ReleaseCause() lifetime.Cause {
	if in.Forces() {
		return lifetime.Forced
	}
	return lifetime.Released
}

// Drains reports whether the step first waits for pending transfers to the resources that it releases.
func (in *Instance) Drains() bool {
	return !in.ReleaseCause().Abrupt() && !in.Traits().SkipsDrain
}

// Forces reports whether the step asks for a release by force, or may do so once a run has given its arguments.
func (in *Instance) Forces() bool {
	for _, field := range in.Op.Args.Fields {
		if !field.Is("force") {
			continue
		}
		unknown := slices.ContainsFunc(in.Gaps, func(gap yamleval.Gap) bool {
			return gap.Form == field.Form || gap.Form == in.Op.Args
		})
		return unknown || !field.In(in.Args.Elem()).IsZero()
	}
	return false
}
