package python

import "scenariorunner/ops"

// Module says which module to load: the one of that Name, or else the File, or else the Source.
type Module struct {
	// Name is as an import statement has it.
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

// Source is text that stands in another file, such as a scenario. Its frames have that file's name and lines.
type Source struct {
	Text      string
	File      string
	FirstLine int
}

// Load gives a module. The handler must give the case some handle, since only then is the worker told of the case's end.
func Load(c ops.Call, m Module) (*Object, error) {
	op, with := "import", map[string]any{"name": m.Name}
	switch {
	case m.Name != "":
	case m.File.Path != "":
		// An empty file must not become null.
		op, with = "load_file", map[string]any{"path": m.File.Path, "data": append([]byte{}, m.File.Data...)}
	default:
		source := m.Source
		op, with = "load_source", map[string]any{"text": source.Text, "file": source.File, "first_line": source.FirstLine}
	}
	with["folder"] = m.Folder

	module, err := obtain(c, m.Arrays, op, with)
	if err != nil {
		c.ServeNoLaterCase() // A package may be left half imported.
	}
	return module, err
}
