package model

import (
	"regexp"
	"slices"
	"strings"
)

// setting is a variable, as UCX describes it.
type setting struct {
	// name is the one to set, and names are all that bear on the same value.
	name  string
	names []string
	// standard is its default, and syntax UCX's words for its values.
	standard, syntax string
	// transports lists those that read it, or is nil for one of UCP's.
	transports []string
}

var (
	heading = regexp.MustCompile(`^# (\S+) .*configuration$`)
	// reachesOut matches the names of what opens an interface, writes a file or a log, or loads code.
	reachesOut = regexp.MustCompile(`_(DEVICES?|BRIDGE|PORT|ADDR|AF|DIR|PATH|FILE|LINK|HUGETLB|LOG|PRINT|INFO|WARN|FAILURE|MODULES?|PLUGIN)(_|$)`)
)

// parseSettings reads the settings of UCP and of some transports. Those of UCS and
// UCM govern the whole process, with its signals and its allocator, and are left out.
func parseSettings(text string, transports []string) (settings []setting) {
	var section string
	var next setting
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if found := heading.FindStringSubmatch(line); found != nil {
			section = found[1]
		} else if syntax, ok := strings.CutPrefix(line, "# syntax:"); ok {
			next.syntax = strings.TrimSpace(syntax)
		} else if parents, ok := strings.CutPrefix(line, "# inherits:"); ok {
			next.names = strings.Fields(strings.ReplaceAll(parents, ",", " "))
		} else if name, value, ok := strings.Cut(line, "="); ok && strings.HasPrefix(name, "UCX_") {
			next.name, next.standard, next.names = name, value, append([]string{name}, next.names...)
			owner := slices.IndexFunc(transports, func(t string) bool { return strings.HasPrefix(name, "UCX_"+strings.ToUpper(t)+"_") })
			if section == "UCP" {
				settings = append(settings, next)
			} else if owner >= 0 {
				next.transports = []string{transports[owner]}
				settings = addOrJoin(settings, next)
			}
			next = setting{}
		}
	}
	return settings
}

// addOrJoin lets the settings of transports that share their code stand as the one that they inherit, so that a bug has one name.
func addOrJoin(settings []setting, s setting) []setting {
	i := slices.IndexFunc(settings, func(other setting) bool {
		return len(s.names) > 1 && len(other.names) > 1 && other.names[1] == s.names[1] && other.standard == s.standard
	})
	if i < 0 {
		return append(settings, s)
	}
	joined := &settings[i]
	joined.name, joined.names, joined.transports = s.names[1], append(joined.names, s.name), append(joined.transports, s.transports...)
	return settings
}

func (s setting) drawable() bool { return s.kind() != nil && !reachesOut.MatchString(s.name) }

// ofPool reports whether the setting shapes a pool of buffers. There are many, and UCX refuses most ways to combine them.
func (s setting) ofPool() bool {
	return strings.Contains(s.name, "_BUFS") || strings.HasSuffix(s.name, "_MAX_CHUNK_SIZE")
}

// mustAgree reports whether the setting lays out what two processes share, so that they may not differ in it.
func (s setting) mustAgree() bool { return strings.Contains(s.name, "_FIFO_") }
