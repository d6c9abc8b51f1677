package elfsymbols

import (
	"debug/elf"
	"regexp"
	"slices"
	"strings"
)

// lastingFunctions matches the functions of the C library that leave something behind in a process.
var lastingFunctions = regexp.MustCompile("^(" + strings.Join([]string{
	// Functions that leave code that may run later.
	`pthread_(key_)?create|thrd_create|tss_create|timer_create|alarm|setitimer|(__sysv_)?signal|sigaction`,
	`on_exit|dlm?open|__cxa_thread_atexit.*`,
	// Functions that start a process.
	`v?fork|clone|system|popen|posix_spawnp?`,
	// Functions that change a setting of the process.
	`(set|put|unset|clear)env|f?chdir|umask|(setr|pr)limit(64)?|setlocale|sigprocmask|pthread_sigmask`,
	`sched_setaffinity|pthread_setaffinity_np|prctl|nice|setpriority|mlockall|mallopt|dup[23]|freopen(64)?|setv?buf`,
	// Functions that change a hidden state of the C library.
	`s?rand(om)?|[dlms]rand48|seed48|(init|set)state|getopt(_long)?`,
}, "|") + ")$")

// HasLastingEffect reports whether a call of the named function may change what later code in the process sees.
func HasLastingEffect(function string) bool { return lastingFunctions.MatchString(function) }

// cRuntime matches the parts of the C library. The C++ library is not among them:
// it never unloads, and it keeps any library loaded to which it has bound a symbol.
var cRuntime = regexp.MustCompile(`^(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)`)

// Unloads reports whether closing the library leaves nothing of it, as far as its imports tell:
// no thread, handler or further library.
func (l *Library) Unloads() bool {
	if l.hasFlag(elf.DT_FLAGS_1, uint64(elf.DF_1_NODELETE)) {
		return false
	}
	needed, err := l.file.ImportedLibraries()
	if err != nil {
		return false
	}
	needsMore := slices.ContainsFunc(needed, func(name string) bool { return !cRuntime.MatchString(name) })
	return !needsMore && !slices.ContainsFunc(l.symbols, leavesTrace)
}

// leavesTrace reports whether a symbol keeps its library loaded, or imports a function whose effect lasts.
func leavesTrace(s elf.Symbol) bool {
	isImported := s.Section == elf.SHN_UNDEF
	preventsUnloading := elf.ST_BIND(s.Info) == gnuUnique
	return preventsUnloading || (isImported && HasLastingEffect(s.Name))
}
