package ucx

/*
#include <stdio.h>
#include <stdlib.h>

// The caller frees the text. It is NULL if memory has run out.
static char *print_settings(void *print, void *tables) {
	enum { values = 1, headings = 2, descriptions = 4 };
	char *text = NULL;
	size_t length;
	FILE *stream = open_memstream(&text, &length);
	if (stream) {
		void (*print_all)(FILE *, const char *, int, void *) = print;
		print_all(stream, "UCX_", values | headings | descriptions, tables);
		fclose(stream);
	}
	return text;
}
*/
import "C"

import (
	"unsafe"

	"scenariorunner/native/dl"
)

// Settings describes the variables of the library and of the transports that it has loaded, as `ucx_info -c -f` does.
func (*Context) Settings() (string, error) {
	library, err := dl.Open(libucs) // A bare name gives the copy that is loaded.
	if err != nil {
		return "", err
	}
	printer, err := library.Symbol("ucs_config_parser_print_all_opts")
	if err != nil {
		return "", err
	}
	tables, err := library.Symbol("ucs_config_global_list")
	if err != nil {
		return "", err
	}
	text := C.print_settings(printer, tables)
	defer C.free(unsafe.Pointer(text))
	return C.GoString(text), nil
}
