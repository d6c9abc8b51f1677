package worker

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"scenariorunner/native/proctree"
)

// freeze stops the worker, with its descendants, until its parent lets it go on.
//
// A stopped process cannot read a request, and behind a launcher the parent cannot signal it.
// So a child, the holder, takes over the protocol's streams meanwhile. Three single bytes pass:
//
//	holder → parent   the worker has stopped
//	parent → holder   let it go on
//	worker → parent   the worker is back
func freeze(in, out *os.File) error {
	holder := imageCommand(ownImage, os.Args[0], Command, holdArg, strconv.Itoa(os.Getpid()))
	holder.Stdin = in
	holder.Stdout = out
	holder.Stderr = os.Stderr
	if err := holder.Run(); err != nil {
		return err
	}
	_, err := out.Write([]byte{0})
	return err
}

// hold is the main function of the holder. If the parent hangs up, it kills the worker and the worker's programs.
func hold(workerPID string) error {
	pid, err := strconv.Atoi(workerPID)
	if err != nil || pid != os.Getppid() {
		return fmt.Errorf("the process %s is not this one's parent", workerPID)
	}
	stopped, err := proctree.Stop(pid)
	if err != nil {
		return errors.Join(err, stopped.Continue())
	}
	if awaitLeaveToGoOn() == nil {
		return stopped.Continue()
	}

	// If the worker has died meanwhile, another process may have its id.
	if os.Getppid() == pid {
		proctree.KillDescendants(pid)
	}
	stopped.Kill()
	return nil
}

// awaitLeaveToGoOn tells the parent that the worker has stopped, and waits for the parent's byte.
func awaitLeaveToGoOn() error {
	token := []byte{0}
	if _, err := os.Stdout.Write(token); err != nil {
		return err
	}
	_, err := os.Stdin.Read(token)
	return err
}

// killPrograms ends the programs that the worker has started, before the worker ends on request.
// Their supervisors would do that a moment later, when the next step could still meet them.
func killPrograms() {
	proctree.KillDescendants(os.Getpid())
}
