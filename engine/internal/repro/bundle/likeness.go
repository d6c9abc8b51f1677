package bundle

import (
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// Likeness says how far a result agrees with the recorded failure.
type Likeness int

// The degrees of likeness. OtherOutput and OtherDetails are failures of the same step with the same code.
const (
	Unlike Likeness = iota
	// OtherOutput says that the processes printed something else.
	OtherOutput
	// OtherDetails says that the message or the stack is another.
	OtherDetails
	Same
)

// Comparison is a likeness, with the text that differs under OtherOutput and OtherDetails. Was or Now may be "".
type Comparison struct {
	Likeness Likeness
	Was, Now string
}

// Compare judges whether a result from a machine is the recorded failure again.
// Many causes share a step and a title, so the stack, the message and the output must agree too.
// The case's other failures must all come again.
func (b *Bundle) Compare(result results.Case, host ops.Host) Comparison {
	first := b.compareFirst(result, host)
	if first.Likeness == Unlike {
		return first
	}
	for _, was := range b.Case.OtherFailures {
		if !slices.Contains(was.Context, results.EarlierAttempt) && !result.HasFailure(was.Title) {
			return Comparison{Likeness: OtherDetails, Was: was.Message}
		}
	}
	return first
}

func (b *Bundle) compareFirst(result results.Case, host ops.Host) Comparison {
	was, now := b.Case.Failure, result.Failure
	switch {
	case b.Case.Status != result.Status, (was == nil) != (now == nil):
		return Comparison{Likeness: Unlike}
	case was == nil:
		return Comparison{Likeness: Same}
	}
	sameLibraries := b.Case.Emulated == result.Emulated &&
		b.Case.Libraries.Same(b.Host, result.Libraries, host) && stack.NamedAlike(was.Stack, now.Stack)
	bothHaveStacks := was.Stack != nil && now.Stack != nil && was.Title != ""

	// A crash or a hang is known by its title, at whatever step it shows.
	if bothHaveStacks && was.Title == now.Title {
		return compareUnnamedCode(was, now)
	}
	samePlace := was.Op == now.Op && was.File == now.File && was.Line == now.Line
	if !samePlace || was.Code != now.Code || was.Mistake != now.Mistake {
		return Comparison{Likeness: Unlike}
	}

	// Another library, or another release of the runner, may give one cause another title.
	sameDetails := sameMessage(was, now)
	if !sameLibraries || was.Title == "" {
		sameDetails = sameDetails || was.Native != "" && was.Native == now.Native
	}
	if bothHaveStacks {
		sameDetails = sameDetails && !sameLibraries && sameCulprit(was, now)
	}
	switch {
	case sameDetails:
		return b.compareOutput(now)
	case sameLibraries && was.Title != "" && was.Title != now.Title:
		return Comparison{Likeness: Unlike}
	case bothHaveStacks:
		return Comparison{OtherDetails, was.Title, now.Title}
	}
	return Comparison{OtherDetails, was.Message, now.Message}
}

// compareUnnamedCode tells apart two crashes of one title in code without names, which only an offset locates.
func compareUnnamedCode(was, now *results.Failure) Comparison {
	a, b := innermostOwn(was.Stack), innermostOwn(now.Stack)
	// The title of an assertion quotes it, which is evidence enough.
	located := was.Code == ops.Crash && !strings.Contains(was.Title, "`")
	if located && a.Function == "" && b.Function == "" && a.Offset != b.Offset {
		return Comparison{OtherDetails, a.String(), b.String()}
	}
	return Comparison{Likeness: Same}
}

func innermostOwn(frames []stack.Frame) stack.Frame {
	for _, frame := range frames {
		if !frame.System() {
			return frame
		}
	}
	return stack.Frame{}
}

// sameCulprit reports whether the titles of two stacks blame one function, as far as a stripped library can tell.
func sameCulprit(a, b *results.Failure) bool {
	within := func(stripped, full *results.Failure) bool {
		name := culprit(stripped)
		return name != "" && innermostOwn(stripped.Stack).Function == "" &&
			slices.ContainsFunc(full.Stack, func(f stack.Frame) bool { return f.Function == name })
	}
	return culprit(a) != "" && culprit(a) == culprit(b) || within(a, b) || within(b, a)
}

// culprit gives the innermost function that a failure's title names, or "".
func culprit(f *results.Failure) string {
	title := strings.NewReplacer(",", " ", ": ", " ").Replace(f.Title) + " "
	for _, frame := range f.Stack {
		if frame.Function != "" && strings.Contains(title, " "+frame.Function+" ") {
			return frame.Function
		}
	}
	return ""
}

var (
	// folders matches a path up to its last name, since each replay has its files in another place.
	folders = regexp.MustCompile(`[^\s"'(=]*/`)
	// varying matches what no two runs share: addresses, times and other measured figures.
	varying = regexp.MustCompile(`0x[0-9a-f]{9,}|\d+(\.\d+)+(e[-+]?\d+)?(:\d+)?\pL*|\d+ ?[nµum]?s\b`)
	word    = regexp.MustCompile(`[\pL\pN_]+`)
	number  = regexp.MustCompile(`\b\d\w*`)
	// serial matches the dates, times of day, process ids, ports and counts in a program's output.
	serial = regexp.MustCompile(`\d+([-:]\d+){2}([.,]\d+)?|\d{4,}`)
	// logged matches a line of a library's log, by its time stamp, and a warning. Both follow the machine.
	logged = regexp.MustCompile(`^(\[\d+\.\d+\]|[DIWE]\d{4} \d\d:\d\d|(runner \S+ +)?WARN )`)
	// origin matches the host and the process that some lines start with.
	origin = regexp.MustCompile(`^(\[[^\]]*:\d+[^\]]*\] *)+`)
)

// gist gives the words and whole numbers of a text, which are the same whenever its cause is.
func gist(text string) string {
	text = folders.ReplaceAllString(text, "")
	text = varying.ReplaceAllString(text, " ")
	return strings.Join(word.FindAllString(text, -1), " ")
}

// sameMessage reports whether two failures of one step and code say the same.
func sameMessage(was, now *results.Failure) bool {
	before, after := gist(was.Message), gist(now.Message)
	// The numbers of a mismatch are what it found, and that of a crash is an exit status. Others follow the machine.
	if was.Code != ops.Mismatch && was.Code != ops.Crash {
		before = gist(number.ReplaceAllString(before, ""))
		after = gist(number.ReplaceAllString(after, ""))
	}
	// A later release may have added a remedy.
	return strings.HasPrefix(after+" ", before+" ")
}

// compareOutput checks that the last lines of each process, then and now, are in the other run's output too.
func (b *Bundle) compareOutput(now *results.Failure) Comparison {
	// A result keeps only the end of the output, so fewer lines can be looked for there.
	const recordedLines, presentLines = 10, 20
	recorded := b.logs()
	procs := slices.AppendSeq(slices.Collect(maps.Keys(recorded)), maps.Keys(now.Logs))
	slices.Sort(procs)
	for _, proc := range slices.Compact(procs) {
		was, is := remarks(recorded[proc], b.Case.Failure), remarks(now.Logs[proc], now)
		gone, added := firstAbsent(was, recordedLines, is), firstAbsent(is, presentLines, was)
		// The first release had the runtime's report of a crash where later ones have a stack.
		if b.Case.Failure.Stack == nil && now.Stack != nil {
			gone = ""
		}
		if gone != "" || added != "" {
			return Comparison{OtherOutput, gone, added}
		}
	}
	return Comparison{Likeness: Same}
}

// logs gives the end of each process's recorded output.
func (b *Bundle) logs() map[string]string {
	const mostBytes, mostLogs = 64 << 10, 256
	logs := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(b.members)) {
		proc, isLog := strings.CutSuffix(path.Base(name), ".log")
		if !isLog || path.Dir(name) != logFolder || len(logs) == mostLogs {
			continue
		}
		member := b.members[name]
		end := io.NewSectionReader(member, max(member.Size()-mostBytes, 0), mostBytes)
		text, _ := io.ReadAll(end) // A log that cannot be read is no evidence, and so differs.
		logs[proc] = string(text)
	}
	return logs
}

// remark is a line of output, with its gist.
type remark struct{ text, gist string }

// remarks gives the lines of a process's output that say more than its failure's message, the last one first.
func remarks(output string, f *results.Failure) (lines []remark) {
	message := outputGist(f.Message)
	for _, text := range slices.Backward(strings.Split(output, "\n")) {
		line := remark{strings.TrimSpace(text), outputGist(text)}
		repeatsMessage := strings.Contains(line.gist, " ") && strings.Contains(message, line.gist)
		if line.gist != "" && !logged.MatchString(text) && !repeatsMessage {
			lines = append(lines, line)
		}
	}
	return lines
}

func outputGist(line string) string {
	line = origin.ReplaceAllString(line, "")
	return gist(serial.ReplaceAllString(line, "0"))
}

// firstAbsent gives the text of the first line, within a limit, that others lack. It is "" if they have all.
func firstAbsent(lines []remark, limit int, others []remark) string {
	for _, line := range lines[:min(len(lines), limit)] {
		if !slices.ContainsFunc(others, func(other remark) bool { return other.gist == line.gist }) {
			return line.text
		}
	}
	return ""
}
