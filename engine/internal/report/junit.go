package report

import (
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

// junitLogLines is how much of each process's output a failure holds.
const junitLogLines = 200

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

// junitCases makes each testcase as it is written, so that the testcases are never all in memory.
type junitCases struct {
	cases   []*results.Case
	convert func(*results.Case) junitCase
}

func (cs junitCases) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	for _, c := range cs.cases {
		if err := e.EncodeElement(cs.convert(c), start); err != nil {
			return err
		}
	}
	return nil
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"` // GitLab reads it here, and not on the suite.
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
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(newJUnitRun(run)); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func newJUnitRun(run *results.Run) junitRun {
	root := junitRun{Name: "runner", Time: junitTime(run.DurationS)}
	properties := junitProperties(run)
	started := run.Started.UTC().Format("2006-01-02T15:04:05")
	suiteNames := takenNames{}
	caseNames := takenNames{}
	convert := func(c *results.Case) junitCase { return newJUnitCase(run, c, caseNames) }
	for _, group := range slices.Concat(describe.Groups(run), gapGroups(run)) {
		suite := junitSuite{
			Name:       suiteNames.unique(junitText(group.Name)),
			File:       junitText(group.File),
			Tests:      len(group.Cases),
			Failures:   group.Counts.Failed(),
			Errors:     group.Counts.Unfinished,
			Skipped:    group.Counts.Skip + group.Counts.XFail,
			Time:       junitTime(group.DurationS),
			Timestamp:  started,
			Properties: properties,
			Cases:      junitCases{group.Cases, convert},
		}
		root.Tests += suite.Tests
		root.Failures += suite.Failures
		root.Errors += suite.Errors
		root.Suites = append(root.Suites, suite)
	}

	// The format has no text for a whole run, so the first suite holds the run's warnings.
	if len(run.Warnings) > 0 {
		if len(root.Suites) == 0 {
			root.Suites = []junitSuite{{Name: "runner", Time: junitTime(0), Timestamp: started, Properties: properties}}
		}
		root.Suites[0].Output = junitText("warning: " + strings.Join(run.Warnings, "\nwarning: "))
	}
	return root
}

// gapGroups makes up an unfinished case for a run that has gaps, and no unfinished case of its own.
// Without that case, a part of a run would look like a whole green run.
func gapGroups(run *results.Run) []*describe.Group {
	gaps := describe.Gaps(run)
	if len(gaps) == 0 || run.Summary.Unfinished > 0 {
		return nil
	}
	gap := results.Case{
		ID:       "the run is complete",
		Scenario: "runner",
		Status:   results.Unfinished,
		Reason:   strings.Join(gaps, "; "),
	}
	return describe.Groups(&results.Run{Cases: []results.Case{gap}})
}

func junitProperties(run *results.Run) []junitProperty {
	var properties []junitProperty
	for i, m := range run.Origins() {
		prefix := machineLabel(run, i)
		properties = append(properties,
			junitProperty{prefix + "seed", strconv.FormatUint(m.Seed, 10)},
			junitProperty{prefix + "back ends", junitText(m.Host.Summary())})
	}
	return properties
}

// jenkinsClass makes a scenario's folder its package: Jenkins splits a class name at the last dot.
var jenkinsClass = strings.NewReplacer(".", "_", "/", ".")

func newJUnitCase(run *results.Run, c *results.Case, taken takenNames) junitCase {
	// A case keeps its name, and so its history, whichever shard runs it.
	named := *c
	if len(run.Shards) > 0 {
		named.Machine = 0
	}
	testCase := junitCase{
		Name:   taken.unique(junitText(describe.Title(&named))),
		Class:  jenkinsClass.Replace(junitText(c.Scenario)),
		File:   junitText(c.File),
		Time:   junitTime(c.DurationS),
		Output: junitText(strings.Join(junitNotes(run, c), "\n")),
	}
	switch c.Status {
	case results.Pass:
	case results.Skip, results.XFail:
		testCase.Skipped = newJUnitProblem(c)
		testCase.Skipped.Type = "" // The format gives a skip no type.
	case results.Flaky:
		testCase.Flaky = newJUnitProblem(c)
	case results.Unfinished:
		testCase.Error = newJUnitProblem(c)
	default:
		testCase.Failure = newJUnitProblem(c)
	}
	return testCase
}

func newJUnitProblem(c *results.Case) *junitProblem {
	problem := &junitProblem{
		Type:    string(c.Status),
		Message: junitText(describe.Verdict(c)),
		// GitLab shows a problem's text and not its message, so the text says everything.
		Text: junitText(describe.Account(c, junitLogLines)),
	}
	if f := c.Decisive(); f != nil && f.Code != "" {
		problem.Type = junitText(string(f.Code))
	}
	return problem
}

// junitNotes gives the facts about a case for which the format has no element.
func junitNotes(run *results.Run, c *results.Case) []string {
	var notes []string
	if c.Emulated {
		notes = append(notes, "emulated: this case ran on an emulated back end")
	}
	if c.Machine > 0 {
		notes = append(notes, fmt.Sprintf("machine %d: %s", c.Machine, run.OriginOf(c).Host.Summary()))
	}
	switch c.Status {
	case results.Skip, results.XFail:
		notes = append(notes, string(c.Status)+": "+c.Reason)
	case results.Flaky:
		notes = append(notes, "flaky: "+describe.Verdict(c))
	}
	for _, warning := range c.Warnings {
		notes = append(notes, "warning: "+warning)
	}
	return append(notes, describe.Metrics(c)...)
}

// junitText escapes users' text. It also defuses the mark by which Jenkins and GitLab would attach a file.
func junitText(text string) string {
	return strings.ReplaceAll(console.Visible(text), "[[ATTACHMENT|", `[[ATTACHMENT\x7c`)
}

func junitTime(seconds float64) string { return strconv.FormatFloat(seconds, 'f', 3, 64) }

// takenNames counts the uses of each name. CI servers keep one test of a name, and drop the others.
type takenNames map[string]int

// unique gives the name itself the first time, and then "name #2" and so on.
func (taken takenNames) unique(name string) string {
	taken[name]++
	if n := taken[name]; n > 1 {
		return taken.unique(fmt.Sprintf("%s #%d", name, n))
	}
	return name
}
