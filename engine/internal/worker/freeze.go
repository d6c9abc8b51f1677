package worker

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"scenariorunner/native/proctree"
)

// freeze stops the worker, with its descendants, until its parent lets it go on. A stopped process
// cannot hear that, and behind a launcher the parent cannot signal it, so a
// child takes over the protocol's streams for the while. One byte says that the worker is back.
func freeze(in, out *os.File) error {
	holder := imageCommand(ownImage, os.Args[0], Command, holdArg, strconv.Itoa(os.Getpid()))
	holder.Stdin, holder.Stdout, holder.Stderr = in, out, os.Stderr
	if err := holder.Run(); err != nil {
		return err
	}
	_, err := out.Write([]byte{0})
	return err
}

// hold is that child. It writes one byte when the worker and its programs have stopped,
// and lets them go on when one byte comes back. If the stream ends first, it kills them.
func hold(worker string) error {
	pid, err := strconv.Atoi(worker)
	if err != nil || pid != os.Getppid() {
		return fmt.Errorf("the process %s is not this one's parent", worker)
	}
	stopped, err := proctree.Stop(pid)
	if err != nil {
		return errors.Join(err, stopped.Continue())
	}
	token := []byte{0}
	if _, err = os.Stdout.Write(token); err == nil {
		_, err = os.Stdin.Read(token)
	}
	if err == nil {
		return stopped.Continue()
	}
	if os.Getppid() == pid {
		proctree.KillDescendants(pid)
	}
	stopped.Kill()
	return nil
}

// killPrograms ends what the worker has started, before the worker ends on request.
// Their supervisors would do that a moment later, when the next step could still meet them.
func killPrograms() { proctree.KillDescendants(os.Getpid()) }
