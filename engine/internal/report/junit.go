package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// fileLogLines is how much of each process's output a report in a file holds.
const fileLogLines = 200

type junitRun struct {
	XMLName  xml.Name     `xml:"testsuites"`
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Time     string       `xml:"time,attr"`
	Suites   []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name       string          `xml:"name,attr"`
	Tests      int             `xml:"tests,attr"`
	Failures   int             `xml:"failures,attr"`
	Errors     int             `xml:"errors,attr"`
	Skipped    int             `xml:"skipped,attr"`
	Time       string          `xml:"time,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	File       string          `xml:"file,attr,omitempty"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      junitCases      `xml:"testcase"`
	Output     string          `xml:"system-out,omitempty"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// junitCases makes each testcase as it is written, so that they never are all in memory.
type junitCases struct {
	cases []*results.Case
	spell func(*results.Case) junitCase
}

func (cs junitCases) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	for _, c := range cs.cases {
		if err := e.EncodeElement(cs.spell(c), start); err != nil {
			return err
		}
	}
	return nil
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Flaky   *junitProblem `xml:"flakyFailure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func encodeJUnit(run *results.Run, w io.Writer) error {
	groups := describe.Groups(run)
	if gaps := describe.Gaps(run); len(gaps) > 0 && run.Summary.Unfinished == 0 {
		// Without an unfinished case, a part of a run would look like a whole green one.
		gap := results.Case{ID: "the run is complete", Scenario: "runner", Status: results.Unfinished, Reason: strings.Join(gaps, "; ")}
		groups = append(groups, describe.Groups(&results.Run{Cases: []results.Case{gap}})...)
	}
	root := junitRun{Name: "runner", Time: junitTime(run.DurationS)}
	suiteNames, caseNames := names{}, names{}
	spell := func(c *results.Case) junitCase { return newJUnitCase(run, c, caseNames) }
	properties, started := junitProperties(run), run.Started.UTC().Format("2006-01-02T15:04:05")
	for _, g := range groups {
		suite := junitSuite{
			Name: suiteNames.unique(junitText(g.Name)), File: junitText(g.File),
			Tests: len(g.Cases), Failures: g.Counts.Failed(), Errors: g.Counts.Unfinished, Skipped: g.Counts.Skip + g.Counts.XFail,
			Time: junitTime(g.DurationS), Timestamp: started,
			Properties: properties, Cases: junitCases{g.Cases, spell},
		}
		root.Tests += suite.Tests
		root.Failures += suite.Failures
		root.Errors += suite.Errors
		root.Suites = append(root.Suites, suite)
	}
	if len(run.Warnings) > 0 {
		if len(groups) == 0 {
			root.Suites = []junitSuite{{Name: "runner", Time: junitTime(0), Timestamp: started, Properties: properties}}
		}
		// The format has no text for a whole run, so the first suite holds it.
		root.Suites[0].Output = junitText("warning: " + strings.Join(run.Warnings, "\nwarning: "))
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(root); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func junitProperties(run *results.Run) []junitProperty {
	var properties []junitProperty
	for i, m := range run.Origins() {
		prefix := ""
		if len(run.Machines) > 0 {
			prefix = fmt.Sprintf("machine %d: ", i+1)
		}
		properties = append(properties,
			junitProperty{prefix + "seed", strconv.FormatUint(m.Seed, 10)},
			junitProperty{prefix + "back ends", junitText(m.Host.Summary())})
	}
	return properties
}

// jenkinsClass makes a scenario's folder its package: Jenkins splits a class name at the last dot.
var jenkinsClass = strings.NewReplacer(".", "_", "/", ".")

func newJUnitCase(run *results.Run, c *results.Case, taken names) junitCase {
	// A case keeps its name, and so its history, whichever shard runs it.
	named := *c
	if len(run.Shards) > 0 {
		named.Machine = 0
	}
	out := junitCase{
		Name:  taken.unique(junitText(describe.Title(&named))),
		Class: jenkinsClass.Replace(junitText(c.Scenario)),
		Time:  junitTime(c.DurationS),
	}
	var notes []string
	if c.Emulated {
		notes = append(notes, "emulated: this case ran on an emulated back end")
	}
	if c.Machine > 0 {
		notes = append(notes, fmt.Sprintf("machine %d: %s", c.Machine, run.Machines[c.Machine-1].Host.Summary()))
	}
	if c.Status != results.Pass {
		verdict := describe.Verdict(c)
		// GitLab shows a problem's text and not its message.
		text := describe.Account(c, fileLogLines)
		problem := &junitProblem{Type: string(c.Status), Message: junitText(verdict), Text: junitText(text)}
		if c.Failure != nil {
			problem.Type = cmp.Or(junitText(string(c.Decisive().Code)), problem.Type)
		}
		switch c.Status {
		case results.Skip, results.XFail:
			out.Skipped, problem.Type = problem, ""
			notes = append(notes, string(c.Status)+": "+c.Reason)
		case results.Flaky:
			out.Flaky = problem
			notes = append(notes, "flaky: "+verdict)
		case results.Unfinished:
			out.Error = problem
		default:
			out.Failure = problem
		}
	}
	for _, warning := range c.Warnings {
		notes = append(notes, "warning: "+warning)
	}
	out.Output = junitText(strings.Join(slices.Concat(notes, describe.Metrics(c)), "\n"))
	return out
}

// junitText also defuses the mark by which Jenkins and GitLab would attach a file.
func junitText(text string) string {
	return strings.ReplaceAll(console.Visible(text), "[[ATTACHMENT|", `[[ATTACHMENT\x7c`)
}

func junitTime(seconds float64) string { return strconv.FormatFloat(seconds, 'f', 3, 64) }

// names counts the uses of each name. CI servers keep one test of a name, and drop the others.
type names map[string]int

func (taken names) unique(name string) string {
	taken[name]++
	if n := taken[name]; n > 1 {
		return taken.unique(fmt.Sprintf("%s #%d", name, n))
	}
	return name
}
