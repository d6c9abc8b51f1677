// Package ubsan collects the reports that UndefinedBehaviorSanitizer prints in this process.
// The sanitizer goes on after a report, so nothing else would show one.
package ubsan

/*
#cgo race CFLAGS: -DUNDER_RACE_DETECTOR
#include <stddef.h>

// Go's linker exports only the symbols that Go code exports. So Go exports the hook, as a weak
// symbol, and hook.c replaces it: a sanitizer may print where Go cannot run, as before main.
#pragma weak __sanitizer_on_print

const char *ubsan_take_output(void);
*/
import "C"

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

// Hook is the function to which a sanitizer's runtime passes all that it prints.
const Hook = "__sanitizer_on_print"

// RuntimeFunction is a function that only the sanitizer's runtime defines.
const RuntimeFunction = "__ubsan_handle_add_overflow"

//export __sanitizer_on_print
func __sanitizer_on_print(*C.char) {}

// Report is one finding.
type Report struct {
	// Place is as in "pack.c:12:7", and Words as in "signed integer overflow: …".
	Place, Words string
}

func (r Report) String() string { return r.Place + ": runtime error: " + r.Words }

// particulars matches the numbers and the details in a report, which may differ for one cause.
var particulars = regexp.MustCompile(`: .*|-?\b(0x[0-9a-f]+|\d[\d.e+]*)`)

// Title names the report's cause in one line, which is the same whenever the cause is.
func (r Report) Title() string {
	cause := strings.TrimSuffix(particulars.ReplaceAllString(r.Words, "…"), "…")
	return fmt.Sprintf("undefined behavior at %s: %s", path.Base(r.Place), strings.TrimSpace(cause))
}

var reportLine = regexp.MustCompile(`(?m)^(.*?): runtime error: (.*)$`)

// Reports gives the reports that were printed since the last call. Only one thread may call it.
func Reports() []Report {
	var reports []Report
	output := C.GoString(C.ubsan_take_output())
	for _, found := range reportLine.FindAllStringSubmatch(output, -1) {
		reports = append(reports, Report{Place: found[1], Words: found[2]})
	}
	return reports
}
