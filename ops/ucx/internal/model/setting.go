package model

import (
	"regexp"
	"slices"
	"strings"
)

// setting is a variable, as UCX describes it.
type setting struct {
	// name is the variable to set.
	name string
	// names lists all variables that bear on the same value: the setting's own first, and then those that it inherits.
	names        []string
	defaultValue string
	// syntax is UCX's own words for the values that the setting takes.
	syntax string
	// transports lists the transports that read the setting. It is nil for a setting of UCP.
	transports []string
}

var (
	sectionHeading = regexp.MustCompile(`^# (\S+) .*configuration$`)
	// reachesOut matches the names of the settings that open an interface, write a file or a log, or load code.
	reachesOut = regexp.MustCompile(`_((NET|SHM|ACC|SELF)_DEVICES|BRIDGE|PORT|AF|DIR|PATH|FILE|LINK|HUGETLB|` +
		`LOG|PRINT|PROTO_INFO|WARN|FAILURE|MODULES?|PLUGIN)(_|$)`)
)

// parseSettings reads the settings of UCP and of some transports from UCX's description. The settings
// of UCS and UCM govern the whole process, with its signals and its allocator, and are left out.
func parseSettings(text string, transports []string) []setting {
	var settings []setting
	var section string
	// Comments describe a setting, and then a line NAME=DEFAULT ends it.
	var next setting
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if heading := sectionHeading.FindStringSubmatch(line); heading != nil {
			section = heading[1]
		}
		if syntax, ok := strings.CutPrefix(line, "# syntax:"); ok {
			next.syntax = strings.TrimSpace(syntax)
		}
		if parents, ok := strings.CutPrefix(line, "# inherits:"); ok {
			next.names = strings.Fields(strings.ReplaceAll(parents, ",", " "))
		}
		name, value, isAssignment := strings.Cut(line, "=")
		if !isAssignment || !strings.HasPrefix(name, "UCX_") {
			continue
		}

		next.name = name
		next.defaultValue = value
		next.names = slices.Insert(next.names, 0, name)
		if section == "UCP" {
			settings = append(settings, next)
		} else if transport := transportOf(name, transports); transport != "" {
			next.transports = []string{transport}
			settings = addOrJoin(settings, next)
		}
		next = setting{}
	}
	return settings
}

// transportOf gives the transport that a variable belongs to, or "" if it belongs to none of these.
func transportOf(variable string, transports []string) string {
	for _, transport := range transports {
		if strings.HasPrefix(variable, "UCX_"+strings.ToUpper(transport)+"_") {
			return transport
		}
	}
	return ""
}

// addOrJoin adds a transport's setting to a list. If two transports share their
// code, their settings are joined into the one that both inherit, so that a bug has one name.
func addOrJoin(settings []setting, added setting) []setting {
	i := slices.IndexFunc(settings, func(s setting) bool {
		return s.parent() != "" && s.parent() == added.parent() && s.defaultValue == added.defaultValue
	})
	if i < 0 {
		return append(settings, added)
	}
	joined := &settings[i]
	joined.name = added.parent()
	joined.names = append(joined.names, added.name)
	joined.transports = append(joined.transports, added.transports...)
	return settings
}

// parent gives the nearest variable that the setting inherits, or "".
func (s setting) parent() string {
	if len(s.names) < 2 {
		return ""
	}
	return s.names[1]
}

// isDrawable reports whether the setting has values that can be drawn, and stays within the process.
func (s setting) isDrawable() bool {
	return s.kind() != unknownKind && !reachesOut.MatchString(s.name)
}

// hasEffectUnder reports whether UCP, or one of some transports, reads the setting.
func (s setting) hasEffectUnder(transports []string) bool {
	isInUse := func(name string) bool { return slices.Contains(transports, name) }
	return s.transports == nil || slices.ContainsFunc(s.transports, isInUse)
}

// shapesPool reports whether the setting shapes a pool of buffers.
func (s setting) shapesPool() bool {
	return strings.Contains(s.name, "_BUFS") || strings.HasSuffix(s.name, "_MAX_CHUNK_SIZE")
}

// mustAgree reports whether the setting lays out memory that two processes share, so that they may not differ in it.
func (s setting) mustAgree() bool {
	return strings.Contains(s.name, "_FIFO_")
}

// trait says how a value differs from the default: a number is low or high, and 0 or a word stands as it is.
func (s setting) trait(value string) string {
	number, numeric := magnitude(value)
	switch {
	case !numeric || number == 0:
		return s.name + "=" + value
	case number < s.usualMagnitude():
		return s.name + " low"
	}
	return s.name + " high"
}

// usualMagnitude gives the default as a number, or a usual size or count if the default is a word such as "auto".
func (s setting) usualMagnitude() float64 {
	if number, numeric := magnitude(s.defaultValue); numeric {
		return number
	}
	if strings.Contains(s.syntax, "memory units") {
		return 8 << 10
	}
	return 64
}
