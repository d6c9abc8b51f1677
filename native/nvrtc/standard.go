package nvrtc

import (
	"embed"
	"fmt"
)

// This file supplies the headers of C and C++ that kernels commonly include, and NVRTC lacks.

//go:embed include
var include embed.FS

var (
	// cHeaders lists headers of C, each of which C++ also has with a c in front.
	// Some have no file, since NVRTC has their contents built in.
	cHeaders = []string{
		"assert", "float", "inttypes", "limits", "math", "stdalign", "stdarg", "stdbool", "stddef", "stdint",
		"stdio", "stdlib", "string", "time",
	}
	// cppHeaders lists headers of C++ that have a file, or whose contents NVRTC has built in.
	cppHeaders = []string{"algorithm", "initializer_list", "new"}
	// libcuHeaders lists the headers of C++ for which libcu++ stands in.
	libcuHeaders = []string{"array", "bit", "complex", "functional", "limits", "tuple", "type_traits", "utility"}
)

const (
	// cppFolder starts the names under which NVRTC gets the headers of C++.
	cppFolder = nowhere + "c++/"
	// builtinsHeader comes before every source.
	builtinsHeader = cppFolder + "builtins"
	// allowRedefinition silences the warning when libcu++ defines one of these macros again, with another text.
	allowRedefinition = "#pragma nv_diag_suppress 47\n"
	fromLibcu         = "#include <cuda/std/%s>\nnamespace std { using namespace ::cuda::std; }\n"
)

// standardHeaders gives the texts of the headers, by the names under which NVRTC is to get them. A header that
// is named cstddef or limits would also stand in for that of an older libcu++, so an #include of one is renamed.
func standardHeaders() (map[string]string, renaming) {
	headers := map[string]string{builtinsHeader: embedded("builtins")}
	renamed := renaming{}
	for _, name := range cHeaders {
		headers[name+".h"] = allowRedefinition + embedded(name)
		renamed["c"+name] = name + ".h"
	}
	for _, name := range cppHeaders {
		headers[cppFolder+name] = embedded(name)
		renamed[name] = cppFolder + name
	}
	for _, name := range libcuHeaders {
		headers[cppFolder+name] = fmt.Sprintf(fromLibcu, name)
		renamed[name] = cppFolder + name
	}
	return headers, renamed
}

// embedded gives the text of a header in the folder include, or "" if it has no file.
func embedded(name string) string {
	text, _ := include.ReadFile("include/" + name + ".h")
	return string(text)
}
