package python

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/native/stack"
	"scenariorunner/native/stack/watch"
	"scenariorunner/native/supervisor"
)

var (
	//go:embed boot.py
	bootScript string
	//go:embed child/*.py
	childFiles embed.FS
)

// Config says how to start an interpreter.
type Config struct {
	Path string
	// GPU is the ordinal of the GPU to open, or nil.
	GPU *int
	// OnNotice gets each notice, during [Interpreter.Ask] or [Interpreter.Poll].
	OnNotice func(Notice)
}

// Interpreter is a running Python. It prints to this process's standard error, and never outlives this process.
// One goroutine uses it, but any may call Stop.
type Interpreter struct {
	onNotice func(Notice)
	process  *supervisor.Process
	// pid is the interpreter's own, and is 0 until it has answered.
	pid atomic.Int64
	// installed lists the folders that it imports from by default.
	installed []string

	// These are this process's ends of the descriptors that child/channel.py lists.
	requests, messages, samples, dumps *os.File
	// unread holds the messages that have come, whole or in part, and have not been handled.
	unread []byte
	// hasLine says that unread holds a whole message by now.
	hasLine bool
	// dropped lists the ids of the objects that the next request lets go of.
	dropped []string
	// asking says that a request is under way.
	asking atomic.Bool

	// kill has the interpreter killed, by closing killed.
	kill   func()
	killed chan struct{}
	// ended is closed once the interpreter and its descendants are gone, and death is set.
	ended chan struct{}
	death *Death
}

// Start starts an interpreter. deadline is as for [Interpreter.Ask].
func Start(config Config, deadline func() time.Time) (*Interpreter, error) {
	p := &Interpreter{onNotice: config.OnNotice, killed: make(chan struct{}), ended: make(chan struct{})}
	p.kill = sync.OnceFunc(func() { close(p.killed) })
	if err := p.startProcess(config.Path); err != nil {
		p.closeFiles()
		return nil, fmt.Errorf("start %s: %w", config.Path, err)
	}
	go p.awaitDeath()

	// If the interpreter has died already, the first request finds out how.
	_ = json.NewEncoder(p.requests).Encode(childSources())
	halt, dump := watch.GuestSignals()
	settings := map[string]any{"halt_signal": halt, "dump_signal": dump, "gpu_ordinal": config.GPU}
	var greeting struct {
		PID       int64
		Installed []string
	}
	if err := p.Ask("start", settings, &greeting, deadline); err != nil {
		p.Close()
		return nil, fmt.Errorf("start %s: %w", config.Path, err)
	}
	p.installed = greeting.Installed
	p.pid.Store(greeting.PID)
	return p, nil
}

// childSources gives the text of each file in child/, by its name.
func childSources() map[string]string {
	sources := map[string]string{}
	names, _ := fs.Glob(childFiles, "child/*.py") // The pattern is valid.
	for _, name := range names {
		text, _ := childFiles.ReadFile(name) // The file is embedded.
		sources[path.Base(name)] = string(text)
	}
	return sources
}

func (p *Interpreter) startProcess(interpreter string) error {
	var requests, messages, samples, library *os.File
	defer func() { closeAll(requests, messages, samples, library) }()
	var errs [5]error
	requests, p.requests, errs[0] = blockingPipe()
	p.messages, messages, errs[1] = blockingPipe()
	p.samples, samples, errs[2] = os.Pipe()
	p.dumps, errs[3] = memoryFile("python-stacks")
	library, errs[4] = guestLibrary()
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}

	var err error
	command := []string{interpreter, "-u", "-c", bootScript}
	p.process, err = supervisor.StartWith(command, os.Environ(), ".", os.Stderr,
		requests, messages, samples, p.dumps, library)
	return err
}

// blockingPipe gives a pipe that Go's poller leaves alone, since a hand-over between threads would slow each call.
func blockingPipe() (reader, writer *os.File, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(ends[0]), "python"), os.NewFile(uintptr(ends[1]), "python"), nil
}

func memoryFile(name string) (*os.File, error) {
	descriptor, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), name), nil
}

func guestLibrary() (*os.File, error) {
	image, err := watch.GuestLibrary()
	if err != nil {
		return nil, err
	}
	file, err := memoryFile("runner-guest.so")
	if err != nil {
		return nil, err
	}
	_, err = file.Write(image)
	return file, err
}

// IsInstalled reports whether a frame is in Python's own library or in an installed package.
func (p *Interpreter) IsInstalled(frame stack.Frame) bool {
	for _, folder := range p.installed {
		if strings.HasPrefix(frame.File, folder+"/") {
			return true
		}
	}
	return strings.HasPrefix(frame.File, "<frozen ")
}

// Stop kills the interpreter, and returns when it is gone.
// If that cuts a request short, it first prints where Python is, since nobody else will tell.
func (p *Interpreter) Stop() {
	if p.asking.Load() && p.Death() == nil {
		p.askForDumps(1, 50*time.Millisecond)
		fmt.Fprint(os.Stderr, p.readDumps())
	}
	p.kill()
	<-p.ended
}

// Close is Stop, and closes this process's ends of the pipes.
func (p *Interpreter) Close() {
	p.Stop()
	p.closeFiles()
}

func (p *Interpreter) closeFiles() { closeAll(p.requests, p.messages, p.samples, p.dumps) }

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // Nothing is lost with a pipe, and a nil file gives an error too.
	}
}
