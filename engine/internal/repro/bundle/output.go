package bundle

import (
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/engine/internal/worker"
)

// This file compares what the processes printed in the recorded run and in a replay.

var (
	// serial matches the dates, times of day, process ids, ports and counts in a program's output.
	serial = regexp.MustCompile(`\d+([-:]\d+){2}([.,]\d+)?|\d{4,}`)
	// origin matches the host and the process that some lines start with.
	origin = regexp.MustCompile(`^(\[[^\]]*:\d+[^\]]*\] *)+`)
	// loggedError matches the start of an error in a library's log, up to its text, in two common forms.
	loggedError = regexp.MustCompile(`^\[\d+\.\d+\].*?\b(ERROR|FATAL)\b|^[EF]\d{4} \d\d:\d\d[^\]]*\]`)
	// chatter matches the lesser lines of a library's log, and a warning. They depend on the machine.
	chatter = regexp.MustCompile(
		`^\[\d+\.\d+\].*?\b(WARN|DIAG|INFO|DEBUG|TRACE|REQ|DATA|ASYNC|FUNC|POLL|PRINT)\b|` +
			`^[DIW]\d{4} \d\d:\d\d|^(runner \S+ +)?WARN `)
)

// remark is a line of output that says something of a failure's cause.
type remark struct {
	text, gist string
	// logged says that the line is an error in a library's log.
	logged bool
}

// compareOutput checks that each process has printed the same remarks as in the recorded run, in any order.
func (b *Bundle) compareOutput(now Replayed, sameLibraries bool) Comparison {
	was, failure := b.Case.Failure, now.Result.Failure
	recorded := b.logs()
	procs := slices.AppendSeq(slices.Collect(maps.Keys(recorded)), maps.Keys(now.Logs))
	slices.Sort(procs)

	verdict := Comparison{Likeness: Same}
	anyRemark := false
	for _, proc := range slices.Compact(procs) {
		before := remarks(recorded[proc])
		after := remarks(now.Logs[proc])
		tellingNow := telling(after, now.Logs[proc], failure)
		if len(tellingNow) > 0 {
			anyRemark = true
		}
		if isCut(recorded[proc]) || isCut(now.Logs[proc]) {
			// The two outputs start at different places, so only their last lines can be compared.
			verdict = Comparison{Likeness: Unproven, Lacking: "only the end of the output was kept"}
		}
		gone := absent(telling(before, recorded[proc], was), after)
		added := absent(tellingNow, before)
		// The first release had the runtime's report of a crash where later releases have a stack.
		if was.Stack == nil && failure.Stack != nil {
			gone = nil
		}
		if len(gone)+len(added) == 0 {
			continue
		}

		differing := Comparison{Likeness: OtherOutput, Was: firstText(gone), Now: firstText(added)}
		// Another library may log one cause in other words.
		isOwn := func(line remark) bool { return !line.logged }
		if sameLibraries || slices.ContainsFunc(slices.Concat(gone, added), isOwn) {
			return differing
		}
		differing.Likeness = OtherLog
		verdict = differing
	}

	if verdict.Likeness == Same && (now.Silent || now.JudgesProgram && !anyRemark) {
		return Comparison{Likeness: Unproven, Lacking: "the program printed nothing that tells its cause"}
	}
	return verdict
}

// logs gives each process's recorded output.
func (b *Bundle) logs() map[string]string {
	const mostLogs = 256
	logs := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(b.members)) {
		proc, isLog := strings.CutSuffix(path.Base(name), ".log")
		if !isLog || path.Dir(name) != logFolder || len(logs) == mostLogs {
			continue
		}
		log := b.members[name]
		end := io.NewSectionReader(log, max(log.Size()-worker.MaxLog, 0), worker.MaxLog)
		text, _ := io.ReadAll(end)             // A log that cannot be read is no evidence, and so differs.
		logs[proc] = secret.Hide(string(text)) // An earlier runner masked nothing.
	}
	return logs
}

// isCut reports whether a process may have printed more than this output. Masks change its length a little.
func isCut(output string) bool { return len(output) >= worker.MaxLog*15/16 }

// remarks gives the remarks in a process's output, the last line first.
func remarks(output string) []remark {
	var lines []remark
	for _, text := range slices.Backward(strings.Split(output, "\n")) {
		if line := remarkOf(text); line.gist != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// remarkOf gives a line of output with its gist, which is "" if the line says nothing of a cause.
func remarkOf(text string) remark {
	line := remark{text: strings.TrimSpace(text)}
	errorStart := loggedError.FindString(text)
	chatterStart := chatter.FindString(text)
	// The first level in a line is its own. A later level is a word of its text.
	isChatter := chatterStart != "" && (errorStart == "" || len(chatterStart) < len(errorStart))
	switch {
	case isChatter:
	case errorStart != "":
		// A library's numbers are descriptors and addresses, which differ between runs.
		line.gist = gist(number.ReplaceAllString(text[len(errorStart):], ""))
		line.logged = true
	default:
		line.gist = outputGist(text)
	}
	return line
}

// outputGist gives the gist of a line that a program has printed.
func outputGist(line string) string {
	line = origin.ReplaceAllString(line, "")
	return gist(serial.ReplaceAllString(line, "0"))
}

// telling picks the remarks that the other run must have too: all that say more than the failure's message.
func telling(lines []remark, output string, f *results.Failure) []remark {
	const linesOfCutOutput = 40
	if isCut(output) {
		lines = lines[:min(len(lines), linesOfCutOutput)]
	}
	message := outputGist(f.Message)
	return slices.DeleteFunc(slices.Clone(lines), func(line remark) bool {
		return strings.Contains(line.gist, " ") && strings.Contains(message, line.gist)
	})
}

// absent gives the lines that are not among others.
func absent(lines, others []remark) []remark {
	present := map[string]bool{}
	for _, other := range others {
		present[other.gist] = true
	}
	return slices.DeleteFunc(lines, func(line remark) bool { return present[line.gist] })
}

func firstText(lines []remark) string {
	if len(lines) == 0 {
		return ""
	}
	return lines[0].text
}
