package proctree

import (
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
)

// Helper is a role in which the running executable cleans up after the process that started it.
// The role is the helper's argv[0]. No function of this package stops or kills a helper.
type Helper string

// The roles.
const (
	Supervisor Helper = "runner-supervisor"
	Sweeper    Helper = "runner-sweeper"
)

// Command starts the helper in a session of its own, so that a kill of the caller's group spares it.
func (h Helper) Command() *exec.Cmd {
	return &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{string(h)},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// Serve runs main and exits, if this process was started as the helper. Call it from an init function.
func (h Helper) Serve(main func()) {
	if len(os.Args) != 1 || os.Args[0] != string(h) {
		return
	}
	// A helper must outlive a job that is cancelled. It catches the signals, since ignored ones would be inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	main()
	os.Exit(0)
}

// IsHelper reports whether the process is a [Helper].
func (p Process) IsHelper() bool {
	words, _ := os.ReadFile(p.Path("cmdline"))
	role := Helper(strings.TrimSuffix(string(words), "\x00"))
	return role == Supervisor || role == Sweeper
}
