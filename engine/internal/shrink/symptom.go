package shrink

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// symptom is how a draft fails.
type symptom struct {
	step int
	op   string
	code ops.Code
	// wording is the start of the message without its figures, and counts holds the whole numbers among those.
	wording string
	counts  []float64
}

var (
	// The first two clauses say what went wrong. What follows tells of bystanders.
	bystanders = regexp.MustCompile(`\n(?s:.*)|; (also|the first) .*`)
	figure     = regexp.MustCompile(`:\d+|\b0x[[:xdigit:]]+|-?\b\d+(\.\d+)?(e[-+]\d+)?([nµm]?s\b)?`)
	// Names and plurals change as a scenario shrinks.
	trimming = regexp.MustCompile(`"[^"]*"|process \S+|s\b|\[[^\]]*\]|:$`)
)

func symptomOf(step int, f *results.Failure) symptom {
	s := symptom{step: step, op: f.Op, code: f.Code}
	headline := bystanders.ReplaceAllString(f.Message, "")
	if _, values, ok := strings.Cut(headline, " is false"); ok {
		headline = values // The step says which expression it is.
	}
	s.wording = trimming.ReplaceAllString(figure.ReplaceAllStringFunc(headline, func(text string) string {
		if count, err := strconv.ParseInt(text, 10, 64); err == nil {
			s.counts = append(s.counts, float64(count))
		}
		return "#"
	}), "")
	return s
}

// latitude is how far the counts of a mismatch may move.
type latitude uint8

const (
	// near allows for the bytes that agree by chance, and for figures that vary from run to run.
	near latitude = iota
	exact
	smaller
	anyCounts
)

// recurs reports whether now is the same failure.
func (s symptom) recurs(now symptom, l latitude) bool {
	if now.step != s.step || now.op != s.op || now.code != s.code || now.wording != s.wording {
		return false
	}
	if s.code != ops.Mismatch || l == anyCounts {
		return true
	}
	return slices.EqualFunc(s.counts, now.counts, func(was, is float64) bool {
		return is == was || l == smaller && is < was || l != exact && math.Abs(is-was) <= math.Abs(was)/8
	})
}

// cheap reports whether almost any broken scenario could have the symptom:
// data differs if it was never sent, and a wait for it runs out.
func (s symptom) cheap() bool { return s.code == ops.Mismatch || s.code == ops.Timeout }

// handle is a handle among a step's arguments.
type handle struct {
	name  string
	field *form.Field
}

func (s step) handles() (handles []handle) {
	s.look(func(at slot, n *doc.Node) {
		if at.is(form.Handle) && at.field != nil {
			handles = append(handles, handle{n.Text, at.field})
		}
	})
	return handles
}

func (s step) takes(name string) bool {
	return slices.ContainsFunc(s.handles(), func(h handle) bool { return h.name == name })
}

// writes reports whether a step looks as if it puts data into a buffer: it
// takes it, not as a source, along with a fill or another handle.
func (s step) writes(name string) bool {
	handles := s.handles()
	hasFill := slices.ContainsFunc(keysOf(s.args), func(key string) bool { return s.op.Args.Field(key).Form.Kind == form.Union })
	return !s.op.Spans() && (len(handles) > 1 || hasFill) &&
		slices.ContainsFunc(handles, func(h handle) bool { return h.name == name && h.field.Name != "from" })
}

// answers reports whether two steps are the ends of one message: different ops with the same tag.
func (s step) answers(other step) bool {
	mine, theirs := s.args.Get("tag"), other.args.Get("tag")
	return mine != nil && theirs != nil && s.op != other.op && mine.Value == theirs.Value
}

// causes gives the failing step, and the steps without which it would fail for
// a reason of no interest: those that last wrote the data that it reads, that
// sent the message that it waits for, or that last used what it expects an error from.
func (ns names) causes(d draft, failure symptom) map[int]bool {
	all := d.all()
	kept := map[int]bool{}
	var keep func(i int)
	keepLast := func(before int, wanted func(step) bool) {
		for i, s := range slices.Backward(all[:before]) {
			if wanted(s) {
				keep(i)
				return
			}
		}
	}
	failing := slices.IndexFunc(all, func(s step) bool { return s.id == failure.step })
	keep = func(i int) {
		s := all[i]
		if kept[s.id] {
			return
		}
		if kept[s.id] = true; !failure.cheap() {
			return
		}
		keepLast(i, s.answers)
		handles := s.handles()
		if s.op == form.Assert || len(handles) == 1 && len(s.args.Keys) == 1 {
			// What is judged here happened at the step that gave the name.
			for _, name := range ns.in(slot{form: s.op.Args}, s.args) {
				keepLast(i, func(earlier step) bool { return slices.Contains(earlier.made(), name) })
			}
		}
		for _, h := range handles {
			if failure.code == ops.Mismatch && (h.field.Form.Kind == form.Union || slices.Contains(h.field.Form.Kinds, ops.BufferKind)) {
				keepLast(i, func(earlier step) bool { return earlier.writes(h.name) })
			}
			if i == failing && s.keys.Get("error") != nil {
				keepLast(i, func(earlier step) bool { return earlier.takes(h.name) })
			}
		}
	}
	keep(failing)
	if all[failing].keys.Get("error") != nil {
		keepLast(failing, func(earlier step) bool { return earlier.op.Ends != nil })
	}
	return kept
}
