package dl

/*
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>

typedef struct {
	const char **paths;
	int count, room;
} path_list;

static int add_path(struct dl_phdr_info *library, size_t size, void *data) {
	path_list *list = data;
	if (list->count < list->room)
		list->paths[list->count] = library->dlpi_name;
	list->count++;
	return 0;
}

// list_paths gives the number of loaded libraries, and fills paths as far as there is room.
static int list_paths(const char **paths, int room) {
	path_list list = {paths, 0, room};
	dl_iterate_phdr(add_path, &list);
	return list.count;
}

static const char *loader_path(void) {
	Dl_info loader;
	return dladdr((void *)getauxval(AT_BASE), &loader) ? loader.dli_fname : "";
}
*/
import "C"

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"unsafe"
)

// Held gives the path of the loaded library that the loader would take for a name, or "" if it would load one.
func Held(name string) string {
	cname := C.CString(name)
	defer C.free(unsafe.Pointer(cname))
	handle := C.dlopen(cname, C.RTLD_LAZY|C.RTLD_NOLOAD)
	if handle == nil {
		return ""
	}
	defer C.dlclose(handle)
	return (&Library{handle: handle}).Path()
}

// Loaded lists the paths of all the libraries in this process.
func Loaded() []string {
	// The first call only counts. Another thread may load or unload a library before the second.
	listed := make([]*C.char, C.list_paths(nil, 0))
	count := int(C.list_paths(unsafe.SliceData(listed), C.int(len(listed))))
	var paths []string
	for _, path := range listed[:min(count, len(listed))] {
		paths = append(paths, C.GoString(path))
	}
	return paths
}

// tracedLibrary matches a line of the loader's list. A library that is needed by its path has no name before it.
var tracedLibrary = regexp.MustCompile(`(?m)^\t(?:(.+?) => )?(.+) \(0x[0-9a-f]+\)$`)

// Search gives the files that a new process would load for a library, by the names under which they are needed.
// It asks the loader, as ldd does, and runs none of their code. A name that is not found has no entry.
// A library that is given by name is among them.
func Search(library string) (map[string]string, error) {
	program := library
	env := append(os.Environ(), "LD_TRACE_LOADED_OBJECTS=1")
	if !strings.Contains(library, "/") {
		// The loader searches for no program by name, but does for a library that is preloaded into one.
		program = fmt.Sprintf("/proc/%d/exe", os.Getpid())
		env = append(env, "LD_PRELOAD="+os.Getenv("LD_PRELOAD")+" "+library)
	}
	var complaint strings.Builder
	loader := exec.Command(C.GoString(C.loader_path()), program)
	loader.Env = env
	loader.Stderr = &complaint
	listing, err := loader.Output()
	if err != nil {
		return nil, fmt.Errorf("list the libraries that it needs: %w: %s", err, strings.TrimSpace(complaint.String()))
	}
	paths := map[string]string{}
	for _, found := range tracedLibrary.FindAllStringSubmatch(string(listing), -1) {
		name, path := found[1], found[2]
		if name == "" {
			name = path
		}
		paths[name] = path
	}
	return paths, nil
}
