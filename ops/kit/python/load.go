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

// Load gives a module. The handler must give the case some handle,
// since only then is the worker told of the case's end.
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
