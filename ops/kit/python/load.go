package python

import "scenariorunner/ops"

// Module says which module to load. Set one of Name, File and Source.
type Module struct {
	// Name is a name that an import statement takes, such as a.b.
	Name   string
	File   File
	Source Source
	// Folder, if set, becomes the current folder, and modules are imported from it for the rest of the case.
	Folder string
	Arrays Arrays
}

// File is a file of source. Its neighbours can be imported, if the worker's machine has them.
type File struct {
	// Path is absolute.
	Path string
	Data []byte
}

// Source is Python source inside another file, such as a scenario. Tracebacks show that file's name and line numbers.
type Source struct {
	Text      string
	File      string
	FirstLine int
}

// Load loads a module. The handler must then hold the module or another resource, by [ops.Hold]:
// the runner tells a worker of a case's end only if the case has had a handle there.
func Load(c ops.Call, m Module) (*Object, error) {
	var op string
	with := map[string]any{"folder": m.Folder}
	switch {
	case m.Name != "":
		op = "import"
		with["name"] = m.Name
	case m.File.Path != "":
		op = "load_file"
		with["path"] = m.File.Path
		with["data"] = append([]byte{}, m.File.Data...) // An empty file must not become null.
	default:
		op = "load_source"
		with["text"] = m.Source.Text
		with["file"] = m.Source.File
		with["first_line"] = m.Source.FirstLine
	}

	module, err := obtain(c, m.Arrays, op, with)
	if err != nil {
		c.ServeNoLaterCase() // A package may be left half imported.
	}
	return module, err
}
