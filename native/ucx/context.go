package ucx

/*
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include "abi.h"

// A scenario may leave a message unreceived, and UCX would warn of that when
// the worker ends. To receive it then would tell its sender that all went well.
static int filter_log(const char *file, unsigned line, const char *function, int level,
		const void *component, const char *format, va_list arguments) {
	if (strstr(format, "unexpected tag-receive descriptor"))
		return UX_UCS_LOG_FUNC_RC_STOP;
	return UX_UCS_LOG_FUNC_RC_CONTINUE;
}

static ux_status context_create(uint64_t features, void **context, uint64_t *memory_types) {
	ux_params params = {
		.field_mask = UX_UCP_PARAM_FIELD_FEATURES | UX_UCP_PARAM_FIELD_MT_WORKERS_SHARED,
		.features = features | UX_UCP_FEATURE_TAG | UX_UCP_FEATURE_STREAM | UX_UCP_FEATURE_WAKEUP,
		.mt_workers_shared = 1,
	};
	ux_status status = ux.ucp_init_version(1, 13, &params, NULL, context);
	if (status != UX_UCS_OK)
		return status;
	ux.ucs_log_push_handler(filter_log);
	ux_context_attr attr = {.field_mask = UX_UCP_ATTR_FIELD_MEMORY_TYPES};
	status = ux.ucp_context_query(*context, &attr);
	*memory_types = attr.memory_types;
	return status;
}

// The caller frees the text. It is NULL if memory has run out.
static char *print_info(void (*print)(void *, FILE *), void *object) {
	char *text = NULL;
	size_t length;
	FILE *stream = open_memstream(&text, &length);
	if (stream) {
		print(object, stream);
		fclose(stream);
	}
	return text;
}
*/
import "C"

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unsafe"
)

// Context is UCX, started. It lasts as long as the process.
type Context struct {
	handle   unsafe.Pointer
	info     Info
	features Feature
	// resources is UCX's own list of its transports and their devices.
	resources string
	// loopback says that UCX has TCP on the loopback interface.
	loopback bool
	// obstacles holds the answers of [Context.Obstacle], by Route.
	obstacles sync.Map
}

// Feature is a part of UCX beyond tagged messages and streams.
type Feature uint64

// The features.
const (
	OneSided       Feature = C.UX_UCP_FEATURE_RMA
	ActiveMessages Feature = C.UX_UCP_FEATURE_AM
)

// Enable asks for a feature, before the first [Open]. UCX chooses its transports
// by the features, so a process should have none that it does not use.
func Enable(f Feature) {
	process.Lock()
	defer process.Unlock()
	process.features |= f
}

// Has reports whether UCX was started with a feature. Most builds of UCX do not check that themselves.
func (c *Context) Has(f Feature) bool { return c.features&f != 0 }

// Open loads and starts UCX on its first call, which reads the environment.
// The prefix is as for [Version].
func Open(prefix string) (*Context, error) {
	info, err := Version(prefix)
	if err != nil {
		return nil, err
	}
	process.Lock()
	defer process.Unlock()
	if process.context == nil {
		process.context, err = newContext(info, process.features)
	}
	return process.context, err
}

// newContext starts the UCX that is loaded, and adds to its info what only a running UCX can tell.
func newContext(info Info, features Feature) (*Context, error) {
	var handle unsafe.Pointer
	var memoryTypes C.uint64_t
	if err := check(C.context_create(C.uint64_t(features), &handle, &memoryTypes)); err != nil {
		return nil, fmt.Errorf("start UCX %s: %w (%s)", info.Version, err, transportVariablesHint())
	}
	resources := printed(C.ux.ucp_context_print_info, handle)
	info.Transports = transportsIn(resources)
	info.CUDA = memoryTypes&(1<<C.UX_UCS_MEMORY_TYPE_CUDA) != 0
	return &Context{
		handle:    handle,
		info:      info,
		features:  features,
		resources: resources,
		loopback:  strings.Contains(resources, " tcp/lo\n"),
	}, nil
}

// Probe starts UCX and describes it. The error wraps [ErrNotFound] if the machine has
// no UCX. Any other error means that UCX is broken, or that the named prefix holds none.
func Probe(prefix string) (Info, error) {
	c, err := Open(prefix)
	if err != nil {
		return Info{}, err
	}
	return c.info, nil
}

// Info describes the library.
func (c *Context) Info() Info { return c.info }

// transportLine matches a context's "resource 1 : md 1 dev 1 flags -- tcp/lo"
// and an endpoint's "lane[0]: 3:sysv/memory.0".
var transportLine = regexp.MustCompile(`(?m)^#\s+(?:resource .* flags \S+ |lane\[\d+\]: +\d+:)(\w+)/`)

// printed gives the text that one of UCX's print functions writes about the object.
func printed(printer *[0]byte, object unsafe.Pointer) string {
	text := C.print_info(printer, object)
	defer C.free(unsafe.Pointer(text))
	return C.GoString(text)
}

// transportsIn gives the transports that a printed text names, once each.
// UCX has no query for them that works on every version.
func transportsIn(text string) []string {
	var names []string
	for _, match := range transportLine.FindAllStringSubmatch(text, -1) {
		names = appendNew(names, match[1])
	}
	return names
}
