package model

import (
	"regexp"
	"slices"
	"strings"

	"scenariorunner/ops"
)

var (
	// logLine matches a line of UCX's own log, and not what a program prints.
	logLine = regexp.MustCompile(`[\w.]+:\d+ +UCX +(ERROR|WARN|DIAG) .*`)
	// errorLine matches an error in that log. Its group is the place in UCX's source.
	errorLine = regexp.MustCompile(`([\w.]+:\d+) +UCX +ERROR .*`)

	// noWay matches what UCX logs when the settings leave it no way to do what it was asked.
	noWay = regexp.MustCompile(`(?i)cannot find remote protocol|no \w[\w ]* transport to|no usable transports`)
	// badOption matches what UCX logs when the kernel refuses a setting.
	badOption = regexp.MustCompile(`(?i)failed to set \S+ option`)

	// lostPeer matches what UCX logs when a peer has gone.
	lostPeer = regexp.MustCompile(`no error callback is installed|error during flush`)

	// listsSharedMemory matches a choice of transports that names shared memory, and does not exclude it.
	listsSharedMemory = regexp.MustCompile(`^(\w+,)*(posix|sysv|sm|shm|mm)(,|$)`)

	// limitsWork matches the names of the counts whose 0 forbids any work.
	limitsWork = regexp.MustCompile(`_(MAX|QUOTA|GROW)(_|$)`)
)

func (*generator) Clue(s ops.Symptom) string {
	for _, found := range errorLine.FindAllStringSubmatch(s.Output, -1) {
		// Programs close and kill on purpose, so the report of a lost peer does not tell one bug from another.
		if !lostPeer.MatchString(found[0]) {
			return found[1]
		}
	}
	return ""
}

func (g *generator) Refused(s ops.Symptom, under []ops.Variable) bool {
	log := matchingLines(logLine, s.Output)

	// Some codes decide by themselves.
	switch s.Code {
	case ops.Crash, ops.DeviceFault:
		return false
	case ops.Mismatch, ops.Truncated:
		return noWay.MatchString(log) && showsFailedCall(s)
	case ops.Unsupported, ops.NoMemory:
		return true
	}

	if g.switchBreaksConnecting(s, under) {
		return false
	}

	// A further line in such a message says why no two managers can connect under these settings.
	cannotConnect := s.Code == ops.Unreachable && strings.Contains(s.Message, "\n")
	cannotStart := s.Code != ops.Timeout && (s.Op == "ucx.open" || s.Op == "ucx.require")
	if cannotConnect || cannotStart || noWay.MatchString(log) || badOption.MatchString(log) {
		return true
	}
	return slices.ContainsFunc(under, func(v ops.Variable) bool { return asksFor(v, s) })
}

// switchBreaksConnecting reports whether the plainest managers cannot connect, although they have shared memory
// and nothing is drawn but switches. No switch asks for that, whatever UCX logs.
func (g *generator) switchBreaksConnecting(s ops.Symptom, under []ops.Variable) bool {
	if !strings.Contains(s.Message, "cannot connect with bootstrap: socket and error_mode: none") {
		return false
	}
	hasSharedMemory, hasSwitch := false, false
	for _, v := range under {
		isSwitch := func(s setting) bool { return s.name == v.Name && s.isSwitch() }
		switch {
		case v.Name == transportsVariable:
			hasSharedMemory = listsSharedMemory.MatchString(v.Value)
		case slices.ContainsFunc(g.settings, isSwitch):
			hasSwitch = true
		case !g.isGiven(v.Name):
			return false
		}
	}
	return hasSharedMemory && hasSwitch
}

func matchingLines(line *regexp.Regexp, output string) string {
	return strings.Join(line.FindAllString(output, -1), "\n")
}

// showsFailedCall reports whether a wrong result may only show that UCX has failed a call:
// the receive of a failed send gets a later message, and a step may see a failed endpoint first.
// A wrong result after calls that all succeeded is a bug.
func showsFailedCall(s ops.Symptom) bool {
	looksOnly := s.Op == "ucx.info" || s.Op == "ucx.test"
	readsTransfer := s.Op == "compare" || strings.HasPrefix(s.Op, "ucx.")
	return looksOnly || readsTransfer && s.CallFailed
}

// asksFor reports whether a variable's value is reason enough for a failure.
func asksFor(v ops.Variable, s ops.Symptom) bool {
	// UCX's error may name the variable, with the value that would work.
	namedInError := v.Name != transportsVariable && strings.Contains(matchingLines(errorLine, s.Output), v.Name+"=")
	forbidsWork := v.Value == "0" && limitsWork.MatchString(v.Name)
	stalls := s.Code == ops.Timeout && mayStall(v)
	return namedInError || forbidsWork || stalls
}

// mayStall reports whether a variable asks for a wait without end: by a pool
// that can run dry, or by a socket's buffer that the kernel's own segments overflow.
func mayStall(v ops.Variable) bool {
	if strings.HasSuffix(v.Name, "_MAX_BUFS") {
		return true
	}
	size, numeric := magnitude(v.Value)
	return strings.HasSuffix(v.Name, "BUF") && numeric && size < 128<<10
}
