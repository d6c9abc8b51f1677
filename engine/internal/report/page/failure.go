package page

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// logLines is how much of each process's output the page holds.
const logLines = 200

// failureData is split into parts, as failures that differ in one part mostly share the other parts.
type failureData struct {
	Message reference `json:"message"`
	Site    reference `json:"site"`
	Stack   reference `json:"stack,omitempty"`
	Output  reference `json:"output,omitempty"`
	Rows    reference `json:"rows,omitempty"`
	RowMap  reference `json:"rowMap,omitempty"`
	// NoRowMap says why the page lacks a map that the results have.
	NoRowMap reference `json:"noRowMap,omitempty"`
}

// siteData says where a failure happened.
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

func newFailureData(shared *sharedValues, room *mapRoom, c *results.Case, f *results.Failure) *failureData {
	message := describe.Label(c, f) + ": " + cmp.Or(f.Message, "failed")
	data := &failureData{
		Site:    share(shared, newSiteData(f)),
		Message: share(shared, visible(message)),
	}
	if len(f.Stack) > 0 {
		data.Stack = share(shared, framesOf(f))
	}
	if output := outputOf(f); output != nil {
		data.Output = share(shared, output)
	}
	if f.Rows != nil {
		data.addRows(shared, room, f)
	}
	return data
}

func newSiteData(f *results.Failure) siteData {
	site := siteData{
		Title:   visible(f.Title),
		Place:   visible(describe.Place(f)),
		Process: visible(f.Proc),
		Step:    visible(f.Step),
		Native:  visible(f.Native),
		Context: allVisible(f.Context),
	}
	for _, line := range describe.Source(f) {
		site.Source = append(site.Source, strconv.Itoa(int(line.Role))+visible(line.Text))
	}
	return site
}

// outputOf gives the last output of each process that printed any, by the process's name.
func outputOf(f *results.Failure) []ops.Fact {
	var output []ops.Fact
	for _, proc := range slices.Sorted(maps.Keys(f.Logs)) {
		if lines := describe.Output(f.Logs[proc], logLines); lines != nil {
			output = append(output, ops.Fact{Name: visible(proc), Value: visible(strings.Join(lines, "\n"))})
		}
	}
	return output
}

func framesOf(f *results.Failure) []frameData {
	blamed := slices.IndexFunc(f.Stack, func(frame stack.Frame) bool { return titleNames(f.Title, frame) })
	frames := make([]frameData, len(f.Stack))
	for i, frame := range f.Stack {
		place := frame.Offset
		if frame.Line > 0 {
			place = path.Base(frame.File) + ":" + strconv.Itoa(frame.Line)
		}
		frames[i] = frameData{
			Function: visible(frame.Function),
			Library:  visible(frame.Library),
			Place:    visible(place),
			Inlined:  frame.Inlined,
			System:   frame.System(),
			Blamed:   i == blamed,
		}
	}
	return frames
}

// titleNames reports whether a title such as "crash: SIGSEGV in send_tag, under main" names a frame as the culprit.
// Results keep no other trace of that choice, and the page only highlights the frame.
func titleNames(title string, frame stack.Frame) bool {
	_, rest, found := strings.Cut(title, " in "+cmp.Or(frame.Function, frame.Library))
	nameEndsThere := rest == "" || rest[0] == ',' || rest[0] == ':'
	return found && nameEndsThere
}
