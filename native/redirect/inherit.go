package redirect

/*
#include <stdlib.h>

void inherit_begin(const char *record_file);
void inherit_end(void);
*/
import "C"

import (
	"os"
	"strings"
	"unsafe"
)

// Inherit puts every program that C code starts from this process under the session, until undo is called.
// Go keeps a copy of the environment, so the programs that Go starts are left alone.
// Only one session can be inherited at a time.
func (s *Session) Inherit() (undo func()) {
	var names []string
	for _, entry := range s.variables(os.Environ()) {
		name, value, _ := strings.Cut(entry, "=")
		names = append(names, name)
		setInC(name, value)
	}
	// The path is never freed, since another thread may be starting a program when the session ends.
	C.inherit_begin(C.CString(s.record.Name()))

	return func() {
		C.inherit_end()
		for _, name := range names {
			setInC(name, os.Getenv(name))
		}
	}
}

// setInC sets a variable in the C library's environment. An empty value unsets the variable.
func setInC(name, value string) {
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	if value == "" {
		C.unsetenv(cName)
		return
	}
	cValue := C.CString(value)
	defer C.free(unsafe.Pointer(cValue))
	C.setenv(cName, cValue, 1)
}
