package model_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/ucx"
	"scenariorunner/ops/ucx/internal/model"
)

// shortHunt is the number of cases that a hunt runs in a few minutes.
const shortHunt = 1200

// drawSettings draws the variables of a case. It also gives them without the choice of transports.
func drawSettings(g ops.Generator, r *rand.Rand) (all, settings []ops.Variable) {
	all = g.Variables(r)
	return all, slices.DeleteFunc(slices.Clone(all), func(v ops.Variable) bool { return v.Name == "UCX_TLS" })
}

// Most cases are of a few moderate values, also for settings that no UCX has yet.
func TestMostCasesHaveOrdinaryValuesOfEachKind(t *testing.T) {
	kinds := []struct{ name, syntax, usual, moderate string }{
		{"SWITCH", "<y|n>", "y", "n"},
		{"TRIAL", "<yes|no|try>", "n", "yes try"},
		{"CHOICE", "[auto|near|far]", "auto", "near far"},
		{"SIZE", "memory units", "8256", "2k 4k 16k 32k"},
		{"THRESH", "memory units", "auto", "1k 4k 16k 64k 256k inf"},
		{"SIZES", "string", "host:512K", "host:128k host:256k host:1m host:2m"},
		{"COUNT", "unsigned integer", "2", "1 4 8"},
		{"LIMIT", "unsigned long", "inf", "256 1024 4096"},
		{"RATIO", "floating point number", "4.000", "1 2 8 16"},
		{"RATE", "bandwidth value", "2000.00MBps", "500MBps 1000MBps 4000MBps 8000MBps"},
		{"PERIOD", "time value", "2000000.00us", "500ms 1000ms 4000ms 8000ms"},
	}
	text := "# UCP context configuration\n"
	moderate := map[string][]string{}
	for _, k := range kinds {
		text += "# syntax: " + k.syntax + "\nUCX_NEW_" + k.name + "=" + k.usual + "\n"
		moderate["UCX_NEW_"+k.name] = strings.Fields(k.moderate)
	}
	h := ops.Host{Record: ops.Record{model.TransportsKey: []string{"self", "posix", "tcp"}}}
	g, err := model.New(ops.Description{Text: text}, h, anything)
	must(t, err)

	ordinary, unequal := 0, 0
	drawn := map[string]bool{}
	for seed := range uint64(shortHunt) {
		_, settings := drawSettings(g, rand.New(rand.NewPCG(seed, 0)))
		if len(settings) > 3 {
			continue
		}
		ordinary++
		for _, v := range settings {
			drawn[v.Name] = true
			if !slices.Contains(moderate[v.Name], v.Value) {
				t.Errorf("seed %d has few settings, and %+v", seed, v)
			}
		}
		if slices.ContainsFunc(settings, func(v ops.Variable) bool { return v.Proc != "" }) {
			unequal++
		}
	}
	if share := 100 * ordinary / shortHunt; share < 55 || share > 65 {
		t.Errorf("%d%% of the cases are ordinary", share)
	}
	if unequal == 0 || unequal > ordinary/8 {
		t.Errorf("the processes differ in %d of %d ordinary cases", unequal, ordinary)
	}
	if len(drawn) != len(kinds) {
		t.Errorf("only these were drawn: %v", drawn)
	}
}

func TestEachSwitchSoonHasACaseToItselfWithoutTrust(t *testing.T) {
	// These write a log or a file, open an interface, lock memory, or promise what UCX does not do.
	keptOut := regexp.MustCompile(`FAILURE|WARN|PRINT|PROC_LINK|BRIDGE|HUGETLB|_GVA_|MEMORY_INVALIDATE`)
	g := generator(t, ops.Host{}, ucx.Backend.Tunable)
	alone := map[string]bool{}
	for seed := range uint64(shortHunt) {
		_, settings := drawSettings(g, rand.New(rand.NewPCG(seed, 0)))
		if len(settings) == 1 && settings[0].Proc == "" {
			alone[settings[0].Name] = true
		}
	}

	// Find the switches of UCP and of the local transports in UCX's own list.
	heading := regexp.MustCompile(`(?m)^# \S+ .*configuration$`)
	aSwitch := regexp.MustCompile(`# syntax: +[<\[][\w|]+[>\]]\n(?:#.*\n)*(UCX_\w+)=`)
	isLocal := regexp.MustCompile(`^UCX_(TCP|SELF|CMA|POSIX|SYSV)_`).MatchString
	sharedMemory := strings.NewReplacer("_POSIX_", "_MM_", "_SYSV_", "_MM_")
	text := description(t)
	switches := 0
	for _, found := range aSwitch.FindAllStringSubmatchIndex(text, -1) {
		name := text[found[2]:found[3]]
		headings := heading.FindAllString(text[:found[0]], -1)
		isOfUCP := strings.HasPrefix(headings[len(headings)-1], "# UCP ")
		if !isOfUCP && !isLocal(name) || keptOut.MatchString(name) {
			continue
		}
		switches++
		if !alone[name] && !alone[sharedMemory.Replace(name)] {
			t.Errorf("no case has only %s", name)
		}
	}
	if switches < 15 {
		t.Errorf("UCX's list has only %d switches", switches)
	}
}

func TestOrdinaryCasesCloseKillAndListen(t *testing.T) {
	// Each pattern must be in a percentage of the ordinary cases.
	wanted := map[string]int{
		`bootstrap: listener`:                        35,
		`error_mode: peer`:                           45,
		`ucx.close`:                                  70,
		`from: server`:                               20,
		`fresh: true`:                                50,
		`as: server2`:                                15,
		`as: client2`:                                5,
		`conn: out\d*, mode: force`:                  25,
		`conn: back\d*, mode: force`:                 15,
		`manager: \w+, mode: force`:                  5,
		`proc.kill: \{name: peer\}`:                  10,
		`signal: stop`:                               25,
		`moving\d*\}\s+error: \[ok`:                  10,
		`sending\d*\}\s+error: \[ok`:                 20,
		`as: moving\d*\s+- ucx.close: \{conn: \w+\}`: 2,
		`as: \w+\s+- proc.kill: \{name: peer\}`:      5,
		`- repeat:`:                                  1,
	}
	g := generator(t, ops.Host{}, ucx.Backend.Tunable)
	var texts []string
	for seed := range uint64(shortHunt) {
		r := rand.New(rand.NewPCG(seed, 0))
		if all, settings := drawSettings(g, r); len(settings) <= 3 {
			texts = append(texts, g.Program(r, all).Text())
		}
	}
	for pattern, share := range wanted {
		step := regexp.MustCompile(pattern)
		count := 0
		for _, text := range texts {
			if step.MatchString(text) {
				count++
			}
		}
		if 100*count < share*len(texts) {
			t.Errorf("%d of %d programs have %s, which is under %d%%", count, len(texts), pattern, share)
		}
	}
}
