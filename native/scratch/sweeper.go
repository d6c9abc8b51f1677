package scratch

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"scenariorunner/native/proctree"
)

// An order to the sweeper is one of these signs, an absolute path, and orderEnd.
const (
	guardSign  = "+"
	forgetSign = "-"
	orderEnd   = "\x00"
)

// sweeper is this process's end of its sweeper.
var sweeper struct {
	sync.Mutex
	// guarded holds the absolute form of each path.
	guarded map[string]string
	// process is nil while nothing is guarded.
	process *exec.Cmd
	orders  io.Writer
}

// Guard has a path removed if this process ends before [Forget]. Call it before the path is made.
// A machine that cannot start the sweeper is no reason to lose a report, so Guard never fails.
func Guard(path string) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return
	}
	sweeper.Lock()
	defer sweeper.Unlock()
	if sweeper.process == nil {
		if err := startSweeper(); err != nil {
			return
		}
	}
	sweeper.guarded[path] = absolute
	_, _ = io.WriteString(sweeper.orders, guardSign+absolute+orderEnd)
}

// Forget undoes [Guard], for a path that has been removed or renamed.
func Forget(path string) {
	sweeper.Lock()
	defer sweeper.Unlock()
	absolute, guarded := sweeper.guarded[path]
	if !guarded {
		return
	}
	delete(sweeper.guarded, path)
	if len(sweeper.guarded) > 0 {
		_, _ = io.WriteString(sweeper.orders, forgetSign+absolute+orderEnd)
		return
	}
	stopSweeper()
}

// RemoveGuarded removes every guarded path now. A process that is about to exit need not leave that to the sweeper.
func RemoveGuarded() {
	sweeper.Lock()
	defer sweeper.Unlock()
	for path, absolute := range sweeper.guarded {
		if err := removeAll(absolute); err == nil {
			delete(sweeper.guarded, path)
		}
	}
	if sweeper.process != nil && len(sweeper.guarded) == 0 {
		stopSweeper()
	}
}

// stopSweeper is called when no path is guarded any more, so that a process that ends well leaves no child.
func stopSweeper() {
	_ = sweeper.process.Process.Kill()
	_ = sweeper.process.Wait()
	sweeper.process = nil
}

func startSweeper() error {
	process := proctree.Sweeper.Command()
	orders, err := process.StdinPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	sweeper.process = process
	sweeper.orders = orders
	sweeper.guarded = map[string]string{}
	return nil
}

func init() { proctree.Sweeper.Serve(sweep) }

// sweep is the sweeper's main function.
func sweep() {
	// Follow the orders until the process ends.
	left := map[string]bool{}
	orders := bufio.NewReader(os.Stdin)
	for {
		order, err := orders.ReadString(orderEnd[0])
		if err != nil {
			break // An order that was cut short could name the folder above, so it is dropped.
		}
		path := strings.TrimSuffix(order[1:], orderEnd)
		if strings.HasPrefix(order, guardSign) {
			left[path] = true
		} else {
			delete(left, path)
		}
	}

	// The dead process's programs are being killed at this moment, and may still write.
	const (
		passes = 10
		pause  = 100 * time.Millisecond
	)
	for range passes {
		for path := range left {
			_ = removeAll(path) // Nobody is left to tell.
		}
		time.Sleep(pause)
	}
}
