package c

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"scenariorunner/native/cc"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/build"
)

// target is what a build depends on besides its source. Processes may differ in it.
type target struct {
	Machine  string
	Compiler cc.Compiler
}

var targetPart = &ops.Part[ops.None, target]{Name: "c.load/target", Run: func(ops.Call, ops.None) (t target, err error) {
	if t.Compiler, err = cc.Find(); err != nil {
		return t, lacking(err, cc.ErrNotFound)
	}
	t.Machine, err = os.Hostname()
	return t, err
}}

type job struct {
	Source cc.Source
	Target target
}

var compilePart = &ops.Part[job, cc.Build]{Name: "c.load/compile", Waits: true, Run: func(c ops.Call, j job) (cc.Build, error) {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	b, err := j.Target.Compiler.Compile(ctx, j.Source)
	if errors.Is(err, context.DeadlineExceeded) {
		return b, ops.Errorf(ops.Timeout, "the compiler has not ended")
	} else if b.Image != nil && b.Log != "" {
		fmt.Fprintln(os.Stderr, b.Log)
	}
	return b, err
}}

func compile(co ops.Coordinator, a loadArgs) (image, error) {
	source, refusal, err := gather(ops.FilesOf(co), a)
	if err != nil {
		return image{}, err
	}
	t, err := targetPart.Call(co, ownProc, ops.None{})
	if err != nil {
		return image{}, err
	}
	b, err := build.Once(co, compilePart, job{source, t})
	if err == nil && b.Image == nil {
		refusal.Log = b.Log
		err = refusal.Failure()
	}
	return image{Name: source.Main, Data: b.Image}, err
}

// inlineName is the file that source in a scenario is compiled from.
const inlineName = "inline.c"

var cString = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// gather gives a step's source with the local headers that it includes, and where in the scenario it is.
func gather(files ops.Files, a loadArgs) (s cc.Source, at build.Refusal, err error) {
	var text string
	if a.File.Set {
		data, err := io.ReadAll(a.File.Value.Open())
		if err != nil {
			return s, at, err
		}
		s.Main, text = path.Clean(a.File.Value.Name), string(build.Text(data))
	} else {
		// The compiler and a stack then name the scenario's own lines.
		at.Scenario, at.FirstLine = files.Origin("source")
		s.Main, text = inlineName, fmt.Sprintf("#line %d \"%s\"\n%s", at.FirstLine, cString.Replace(at.Scenario), a.Source.Value)
	}
	headers := build.Headers{Files: files, Texts: map[string]string{s.Main: text}}
	options := append(headers.TakeFolders(a.Options.Value), build.Defines(a.Defines.Value)...)
	headers.Follow(path.Dir(s.Main), text)
	s.Files, s.Folders = headers.Texts, headers.Folders
	s.Options, err = anchorLibraries(files, options)
	return s, at, err
}

// anchorLibraries makes each folder of -L absolute, and has the loader search it too.
func anchorLibraries(files ops.Files, options []string) (anchored []string, err error) {
	for i := 0; i < len(options); i++ {
		folder, is := strings.CutPrefix(options[i], "-L")
		if !is {
			anchored = append(anchored, options[i])
			continue
		}
		if folder == "" && i+1 < len(options) {
			i++
			folder = options[i]
		}
		if folder, err = absolute(files, folder); err != nil {
			return nil, err
		}
		anchored = append(anchored, "-L"+folder, "-Xlinker", "-rpath="+folder)
	}
	return anchored, nil
}

// absolute gives the path, on the runner's machine, of what a step names.
func absolute(files ops.Files, name string) (string, error) {
	if path.IsAbs(name) {
		return name, nil
	}
	folder, err := files.Folder()
	return path.Join(folder, name), err
}
