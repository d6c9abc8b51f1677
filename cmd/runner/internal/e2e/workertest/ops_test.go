package workertest

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"scenariorunner/cmd/runner/internal/e2e/workertest/testdata/crash"
	"scenariorunner/ops"
)

func testOps() []ops.Op {
	return []ops.Op{noteOp, aloneOp, awaitOp, benchOp, printOp, breakOp, failOp, panicOp}
}

// journalName is the file, in the runner's working folder, through which workers tell a test what they did.
const journalName = "journal"

type textArgs struct {
	Text string `arg:"text" help:"The text."`
}

type noteResult struct {
	PID   int64 `result:"pid" help:"The worker's process."`
	Count int64 `result:"count" help:"The size of the journal before this note."`
}

func note(_ ops.Call, args textArgs) (noteResult, error) {
	result := noteResult{PID: int64(os.Getpid())}
	if before, err := os.Stat(journalName); err == nil {
		result.Count = before.Size()
	}
	return result, addToJournal(args.Text)
}

func addToJournal(text string) error {
	journal, err := os.OpenFile(journalName, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(journal, os.Getpid(), text)
	return errors.Join(err, journal.Close())
}

var noteOp = &ops.Spec[textArgs, noteResult]{Name: "test.note", Help: "Adds a line to the journal.", Run: note}

var aloneOp = &ops.Spec[textArgs, noteResult]{
	Name: "test.alone", Help: "Is test.note, in a case that runs alone.", Alone: true,
	Run: note,
}

var awaitOp = &ops.Spec[textArgs, ops.None]{
	Name: "test.await", Help: "Waits until a file of this name exists.",
	Run: func(_ ops.Call, args textArgs) (ops.None, error) {
		for !exists(args.Text) {
			time.Sleep(10 * time.Millisecond)
		}
		return ops.None{}, nil
	},
}

var benchOp = &ops.Spec[textArgs, ops.None]{
	Name: "test.bench", Help: "Is test.note and then test.await, as a bench.", Bench: true,
	Run: func(c ops.Call, args textArgs) (ops.None, error) {
		if _, err := note(c, args); err != nil {
			return ops.None{}, err
		}
		return awaitOp.Run(c, args)
	},
}

var printOp = &ops.Spec[textArgs, ops.None]{
	Name: "test.print", Help: "Prints a line on standard output, as libraries do.",
	Run: func(_ ops.Call, args textArgs) (ops.None, error) {
		_, err := fmt.Println(args.Text)
		return ops.None{}, err
	},
}

type breakArgs struct {
	By string `arg:"by" enum:"segfault,abort,panic,exit,quit,spin,flood" help:"How."`
}

const lastWords = "these are my last words"

var breakOp = &ops.Spec[breakArgs, ops.None]{
	Name: "test.break", Help: "Never answers.",
	Run: func(_ ops.Call, args breakArgs) (ops.None, error) {
		fmt.Println(lastWords)
		switch args.By {
		case "segfault":
			crash.Segfault()
		case "abort":
			crash.Abort()
		case "panic":
			panic("the handler gave up")
		case "exit":
			os.Exit(7)
		case "quit":
			// The Go runtime takes this signal itself, and prints every goroutine.
			_ = syscall.Kill(os.Getpid(), syscall.SIGQUIT)
			time.Sleep(time.Hour)
		case "spin":
			crash.Spin()
		}
		// Only "flood" comes here.
		lines := strings.Repeat(lastWords+"\n", 1000)
		for {
			fmt.Print(lines)
		}
	},
}

type failArgs struct {
	With ops.Code `arg:"with" help:"The code."`
}

var failOp = &ops.Spec[failArgs, ops.None]{
	Name: "test.fail", Help: "Fails, and leaves its process running.",
	Run: func(_ ops.Call, args failArgs) (ops.None, error) {
		return ops.None{}, ops.Errorf(args.With, "as asked")
	},
}
