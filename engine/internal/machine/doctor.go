package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// Doctor says what the machine offers, and how to get the rest: a page for each combination of installs.
func (m *Machine) Doctor() string {
	var pages []string
	for _, survey := range m.surveys {
		pages = append(pages, survey.doctor())
	}
	return strings.Join(pages, "\n")
}

// doctorPage has a column of labels, and a column of texts that may have several lines.
type doctorPage struct{ strings.Builder }

func (p *doctorPage) add(label, text string) {
	const labelWidth = 10
	indent := "\n" + strings.Repeat(" ", labelWidth+1)
	fmt.Fprintf(&p.Builder, "%-*s %s\n", labelWidth, label, strings.ReplaceAll(text, "\n", indent))
}

func (s *Survey) doctor() string {
	h, _ := s.Host(Everything)
	var page doctorPage
	cores := fmt.Sprintf("%d cores", h.Cores)
	if h.Cores == 1 {
		cores = "1 core"
	}
	page.add("runner", h.Runner)
	page.add("machine", fmt.Sprintf("%s\n%s, %s, %.1f GiB", h.OS, h.CPU, cores, float64(h.Memory)/(1<<30)))
	for _, b := range s.choice.Backends {
		for _, offer := range b.AllOffers() {
			page.add(offer.Word, s.judgeOffer(b, offer, h))
		}
		for _, obstacle := range s.obstacles(b) {
			page.add("obstacle", obstacle)
		}
	}
	page.add("limits", h.Limits())
	for _, file := range h.Config {
		page.add("config", file.String())
	}
	if len(h.Env) > 0 {
		page.add("variables", strings.Join(ops.Assignments(h.Env), "\n"))
	}
	return page.String()
}

const requirersSkip = "Cases that require it are skipped."

// judgeOffer says whether the machine has what a word of `requires` asks for.
func (s *Survey) judgeOffer(b *ops.Backend, offer ops.Offer, h ops.Host) string {
	if cause := s.choice.Displaced(b); cause != "" {
		return "no: " + cause + "\n" + requirersSkip
	}
	has, without := describeOffer(b, offer, h)
	lacking, err := s.Lacking(ops.Requiring(offer.Word))
	switch {
	case err != nil:
		return "BROKEN: " + err.Error()
	case lacking != "":
		return "no: " + lacking + "\n" + without
	default:
		return has
	}
}

func describeOffer(b *ops.Backend, offer ops.Offer, h ops.Host) (has, without string) {
	switch {
	case offer.Describe != nil:
		return offer.Describe(h)
	case offer.Word != b.Name:
		return "yes", requirersSkip
	}
	has = cmp.Or(h.Version(b.Name), "yes")
	for _, key := range slices.Sorted(maps.Keys(h.Record)) {
		if fact, own := strings.CutPrefix(key, b.Name+"_"); own {
			has += fmt.Sprintf("\n%s: %v", fact, h.Record[key])
		}
	}
	return has, "Cases that use " + b.DisplayName() + " are skipped."
}

// obstacles tries out a library that is present, and says what it cannot do on this machine.
func (s *Survey) obstacles(b *ops.Backend) []string {
	handler := s.choice.probes[b].obstacles
	if handler == nil || s.choice.Displaced(b) != "" {
		return nil
	}
	if lacking, err := s.Lacking(ops.Using(b)); lacking != "" || err != nil {
		return nil
	}
	var found obstacles
	const keepWorker = false
	if err := s.Ask(ops.Using(b), handler, &found, keepWorker); err != nil {
		return []string{fmt.Sprintf("try %s: %v", b.DisplayName(), err)}
	}
	return found.Lines
}
