package ops

// Files gives a coordinator access to the scenario's files, on the runner's machine.
type Files interface {
	// Read gives a file by its name from the step's own file, under the trust rules. A bundle carries it.
	Read(name string) ([]byte, error)
	// Origin gives the scenario file and the line at which an argument's text starts.
	// If the text's lines may not be the file's, it gives the argument's name and 1.
	Origin(argument string) (file string, line int)
	// Folder gives the absolute path of the folder that the step's file is in. For
	// a scenario that is not on disk, as in a bundle, it is a copy. It needs --trust.
	Folder() (string, error)
	// Scratch gives an absolute path that ends in name, in an empty folder that goes with the
	// round or the case. Steps can write and read it, and no bundle carries it. It needs --trust.
	Scratch(name string) (string, error)
}

// FilesOf gives the files of the step that a coordinator serves.
func FilesOf(co Coordinator) Files { return co }
