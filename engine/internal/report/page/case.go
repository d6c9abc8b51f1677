package page

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// logLines is how much of each process's output the page holds.
const logLines = 200

type caseData struct {
	Title string `json:"title"`
	// ID is left out where it is the title.
	ID       string         `json:"id,omitempty"`
	Status   results.Status `json:"status"`
	Emulated bool           `json:"emulated,omitempty"`
	Time     string         `json:"time"`
	// At counts from 1 in each of the scenario's axes, and is 0 or cut short where the case has no value.
	At      []int     `json:"at,omitempty"`
	Verdict reference `json:"verdict,omitempty"`
	// Kind is equal for failures that are alike.
	Kind      int             `json:"kind,omitempty"`
	Failure   *failureData    `json:"failure,omitempty"`
	Others    []*failureData  `json:"others,omitempty"`
	Warnings  reference       `json:"warnings,omitempty"`
	Libraries reference       `json:"libraries,omitempty"`
	Figures   map[int]float64 `json:"figures,omitempty"`
	Rerun     string          `json:"rerun,omitempty"`
	Bundle    string          `json:"bundle,omitempty"`
	Logs      string          `json:"logs,omitempty"`
}

// failureData is in parts, as failures that differ in one mostly share the others.
type failureData struct {
	Message reference `json:"message"`
	Site    reference `json:"site"`
	Stack   reference `json:"stack,omitempty"`
	Output  reference `json:"output,omitempty"`
}

type siteData struct {
	Title   string   `json:"title"`
	Place   string   `json:"place"`
	Process string   `json:"process"`
	Step    string   `json:"step"`
	Native  string   `json:"native"`
	Context []string `json:"context"`
	// Source has lines that each start with the digit of a [describe.Role].
	Source []string `json:"source"`
}

type frameData struct {
	Function string `json:"name,omitempty"`
	Library  string `json:"library,omitempty"`
	// Place is the file and the line, or else the offset.
	Place   string `json:"place,omitempty"`
	Inlined bool   `json:"inlined,omitempty"`
	System  bool   `json:"system,omitempty"`
	// Blamed marks the frame that the failure's title names.
	Blamed bool `json:"blamed,omitempty"`
}

// reference is an index into [runData.Shared], or the value itself once that list is full. No value is a number.
type reference = json.RawMessage

// caseWriter keeps once what many cases have in common.
type caseWriter struct {
	shared     []json.RawMessage
	references map[string]reference
	kinds      map[describe.Kind]int
}

func newCaseWriter() *caseWriter {
	return &caseWriter{references: map[string]reference{}, kinds: map[describe.Kind]int{}}
}

func share[T string | siteData | []string | []frameData | []ops.Fact](w *caseWriter, value T) reference {
	const mostShared = 20_000
	text, _ := json.Marshal(value) // None of these types can fail.
	if known := w.references[string(text)]; known != nil {
		return known
	} else if len(w.shared) == mostShared {
		return text
	}
	index := strconv.AppendInt(nil, int64(len(w.shared)), 10)
	w.references[string(text)], w.shared = index, append(w.shared, text)
	return index
}

func (w *caseWriter) newCase(scenario *scenarioData, c *results.Case) caseData {
	data := caseData{
		Title: visible(describe.Title(c)), Status: c.Status, Emulated: c.Emulated, Time: describe.Duration(c.DurationS),
		At: scenario.place(c), Figures: scenario.figures(c), Rerun: visible(c.Rerun), Bundle: visible(c.Bundle), Logs: visible(c.Logs),
	}
	if id := visible(c.ID); id != data.Title {
		data.ID = id
	}
	if verdict := describe.Verdict(c); verdict != "" {
		data.Verdict = share(w, visible(verdict))
	}
	if describe.Failed(c) {
		kind := describe.KindOf(c)
		data.Kind = cmp.Or(w.kinds[kind], len(w.kinds)+1)
		w.kinds[kind] = data.Kind
	}
	if c.Failure != nil {
		data.Failure = w.newFailure(c, c.Failure)
	}
	for _, f := range c.OtherFailures {
		data.Others = append(data.Others, w.newFailure(c, f))
	}
	if len(c.Warnings) > 0 {
		data.Warnings = share(w, allVisible(slices.Compact(slices.Sorted(slices.Values(c.Warnings)))))
	}
	var loaded []string
	for _, proc := range slices.Sorted(maps.Keys(c.Libraries)) {
		loaded = append(loaded, proc+": "+strings.Join(ops.Assignments(c.Libraries[proc]), " "))
	}
	if loaded != nil {
		data.Libraries = share(w, visible(strings.Join(loaded, ", ")))
	}
	return data
}

func (w *caseWriter) newFailure(c *results.Case, f *results.Failure) *failureData {
	site := siteData{
		Title: visible(f.Title), Place: visible(describe.Place(f)), Process: visible(f.Proc), Step: visible(f.Step),
		Native: visible(f.Native), Context: allVisible(f.Context),
	}
	for _, line := range describe.Source(f) {
		site.Source = append(site.Source, strconv.Itoa(int(line.Role))+visible(line.Text))
	}
	message := describe.Label(c, f) + ": " + cmp.Or(f.Message, "failed")
	data := &failureData{Site: share(w, site), Message: share(w, visible(message))}
	if len(f.Stack) > 0 {
		data.Stack = share(w, frames(f))
	}
	var output []ops.Fact
	for _, proc := range slices.Sorted(maps.Keys(f.Logs)) {
		if lines := describe.Output(f.Logs[proc], logLines); lines != nil {
			output = append(output, ops.Fact{Name: visible(proc), Value: visible(strings.Join(lines, "\n"))})
		}
	}
	if output != nil {
		data.Output = share(w, output)
	}
	return data
}

func frames(f *results.Failure) []frameData {
	list, blamed := make([]frameData, len(f.Stack)), false
	for i, frame := range f.Stack {
		place := frame.Offset
		if frame.Line > 0 {
			place = path.Base(frame.File) + ":" + strconv.Itoa(frame.Line)
		}
		_, rest, named := strings.Cut(f.Title, " in "+cmp.Or(frame.Function, frame.Library))
		named = named && (rest == "" || rest[0] == ',' || rest[0] == ':')
		list[i] = frameData{visible(frame.Function), visible(frame.Library), visible(place), frame.Inlined, frame.System(), named && !blamed}
		blamed = blamed || named
	}
	return list
}
