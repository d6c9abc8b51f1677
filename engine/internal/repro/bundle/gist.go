package bundle

import (
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// This file compares texts by their gist, which leaves out all that differs between two runs of one failure.

var (
	// folders matches a path up to its last name, since each replay has its files in another place.
	folders = regexp.MustCompile(`[^\s"'(=]*/`)
	// varying matches the parts that no two runs share: addresses, times and other measured figures.
	varying = regexp.MustCompile(`0x[0-9a-f]{9,}|\d+(\.\d+)+(e[-+]?\d+)?(:\d+)?\pL*|\d+ ?[nµum]?s\b`)
	word    = regexp.MustCompile(`[\pL\pN_]+`)
	number  = regexp.MustCompile(`\b\d\w*`)
	// serial matches the dates, times of day, process ids, ports and counts in a program's output.
	serial = regexp.MustCompile(`\d+([-:]\d+){2}([.,]\d+)?|\d{4,}`)
	// logged matches a line of a library's log, by its time stamp, and a warning. Both depend on the machine.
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
	// A mismatch's numbers are the values that it found, and a crash's number is an exit status.
	// Any other failure's numbers depend on the machine.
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
		before := remarks(recorded[proc], b.Case.Failure)
		after := remarks(now.Logs[proc], now)
		gone := firstAbsent(before, recordedLines, after)
		added := firstAbsent(after, presentLines, before)
		// The first release had the runtime's report of a crash where later releases have a stack.
		if b.Case.Failure.Stack == nil && now.Stack != nil {
			gone = ""
		}
		if gone != "" || added != "" {
			return Comparison{Likeness: OtherOutput, Was: gone, Now: added}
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
		log := b.members[name]
		end := io.NewSectionReader(log, max(log.Size()-mostBytes, 0), mostBytes)
		text, _ := io.ReadAll(end) // A log that cannot be read is no evidence, and so differs.
		logs[proc] = string(text)
	}
	return logs
}

// remark is a line of output, with its gist.
type remark struct{ text, gist string }

// remarks gives the lines of a process's output that say more than its failure's message, the last line first.
func remarks(output string, f *results.Failure) []remark {
	var lines []remark
	message := outputGist(f.Message)
	for _, text := range slices.Backward(strings.Split(output, "\n")) {
		line := remark{text: strings.TrimSpace(text), gist: outputGist(text)}
		repeatsMessage := strings.Contains(line.gist, " ") && strings.Contains(message, line.gist)
		if line.gist != "" && !logged.MatchString(text) && !repeatsMessage {
			lines = append(lines, line)
		}
	}
	return lines
}

// outputGist gives the gist of a line that a program has printed.
func outputGist(line string) string {
	line = origin.ReplaceAllString(line, "")
	return gist(serial.ReplaceAllString(line, "0"))
}

// firstAbsent looks at the first limit lines, and gives the text of the first that is not among others, or "".
func firstAbsent(lines []remark, limit int, others []remark) string {
	for _, line := range lines[:min(len(lines), limit)] {
		if !slices.ContainsFunc(others, func(other remark) bool { return other.gist == line.gist }) {
			return line.text
		}
	}
	return ""
}
