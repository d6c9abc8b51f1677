package backends

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// Doctor says what the machine offers, and how to get the rest: a page for each install.
func (m Machine) Doctor() string {
	pages := make([]string, len(m))
	for i, v := range m {
		pages[i] = v.doctor()
	}
	return strings.Join(pages, "\n")
}

func (v *Survey) doctor() string {
	h, _ := v.Host(Everything)
	var page strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&page, "%-10s %s\n", label, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n           "))
	}
	cores := fmt.Sprintf("%d cores", h.Cores)
	if h.Cores == 1 {
		cores = "1 core"
	}
	line("runner", "%s", h.Runner)
	line("machine", "%s\n%s, %s, %.1f GiB", h.OS, h.CPU, cores, gibibytes(h.Memory))
	for _, b := range v.choice.List {
		for _, offer := range offers(b) {
			has, without := describe(b, offer, h)
			switch lacking, err := v.Lacking(Required(offer.Word)); {
			case err != nil:
				line(offer.Word, "BROKEN: %v", err)
			case lacking != "":
				line(offer.Word, "no: %s\n%s", lacking, without)
			default:
				line(offer.Word, "%s", has)
			}
		}
		if finder, ok := v.platform.(ops.ObstacleFinder); ok && b == ucxBackend {
			for _, obstacle := range finder.Obstacles() {
				line("obstacle", "%s", obstacle)
			}
		}
	}
	line("limits", "%s", h.Limits())
	for _, file := range h.Config {
		line("config", "%s", file)
	}
	if len(h.Env) > 0 {
		line("variables", "%s", strings.Join(ops.Assignments(h.Env), "\n"))
	}
	return page.String()
}

func describe(b *ops.Backend, offer ops.Offer, h ops.Host) (has, without string) {
	switch {
	case offer.Describe != nil:
		return offer.Describe(h)
	case offer.Word != b.Name:
		return "yes", "Cases that require it are skipped."
	}
	has = cmp.Or(h.Version(b.Name), "yes")
	for _, name := range slices.Sorted(maps.Keys(h.Backends)) {
		if key, ok := strings.CutPrefix(name, b.Name+"_"); ok {
			has += "\n" + key + ": " + h.Backends[name]
		}
	}
	return has, "Cases that use " + title(b) + " are skipped."
}
