package cli

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/secret"
)

// rerunCommand describes a `runner run` command that shows a failure again.
type rerunCommand struct {
	// caseID is "" for a file that has only the failing case.
	caseID string
	seed   uint64
	sets   []string
	// timeout, if not 0, is added as --timeout. A --timeout that the user gave is copied through ownFlags instead.
	timeout time.Duration
	// required, if set, is a word of --require.
	required string
	// installs holds the words that ask the reader for the paths of installs.
	installs []string
	// ownFlags names the flags to repeat from this command line, beside the back ends' flags.
	ownFlags []string
	// portable says that the command is for any machine, so it names neither this program's path nor a library's.
	portable bool
	// operand is "" for the built-in suite.
	operand string
}

// rerunOfCase gives the command that runs one case of an operand alone.
func (f *flagSet) rerunOfCase(o *command.Options, operand, id string) string {
	// --rerun-failed may have taken the timeout over from the first run.
	var timeout time.Duration
	if !f.Changed("timeout") && o.Timeout != command.DefaultTimeout {
		timeout = o.Timeout
	}
	return f.rerunLine(o, rerunCommand{
		caseID:   id,
		timeout:  timeout,
		seed:     o.Seed,
		sets:     o.Sets,
		ownFlags: []string{"trust", "timeout", "isolate", "launch", "baseline", "tolerance", "known"},
		operand:  operand,
	})
}

// rerunOfFinding gives the command that runs a hunt's finding. The hunt's seed only drew the case.
func (f *flagSet) rerunOfFinding(o *command.Options, target, path string) string {
	rerun := rerunCommand{seed: command.DefaultSeed, ownFlags: []string{"trust"}, operand: path}
	// Only a back end with a probe is a word of --require.
	if slices.Contains(f.set.Words(), target) {
		rerun.required = target
	}
	return f.rerunLine(o, rerun)
}

// rerunOfShrunk gives the command that heads a shrunk scenario, which may be sent elsewhere under any name.
// pinned lists the flags of which its processes name an install.
func (f *flagSet) rerunOfShrunk(o *command.Options, pinned []string) string {
	return f.rerunLine(o, rerunCommand{
		seed:     o.Seed,
		installs: o.InstallWords(pinned),
		ownFlags: []string{"trust"},
		portable: true,
		operand:  "FILE",
	})
}

// rerunLine spells a rerun command for a shell.
func (f *flagSet) rerunLine(o *command.Options, rerun rerunCommand) string {
	words := []string{os.Args[0], "run"}
	if rerun.portable {
		words[0] = "runner"
	}
	if rerun.caseID != "" {
		words = append(words, "--case", rerun.caseID)
	}
	if rerun.seed != command.DefaultSeed {
		words = append(words, "--seed", strconv.FormatUint(rerun.seed, 10))
	}
	for _, set := range rerun.sets {
		words = append(words, "--set", set)
	}
	if rerun.timeout > 0 {
		words = append(words, "--timeout", rerun.timeout.String())
	}
	if rerun.required != "" {
		words = append(words, "--require", rerun.required)
	}
	words = append(words, rerun.installs...)

	// A back end's flag may be in force without being on this command line: a bundle or a variable can set it.
	for flagAndValue := range slices.Chunk(o.FlagWords(), 2) {
		typed := f.Changed(strings.TrimPrefix(flagAndValue[0], "--"))
		if rerun.portable || !typed {
			words = append(words, flagAndValue...)
		}
	}
	f.Visit(func(flag *pflag.Flag) {
		ofBackend := f.set.WithFlag(flag.Name) != nil
		if slices.Contains(rerun.ownFlags, flag.Name) || ofBackend && !rerun.portable {
			words = append(words, flagWords(flag)...)
		}
	})

	// The operand stays as it was given, since it decides which files the scenario may read.
	if rerun.operand != "-" && strings.HasPrefix(rerun.operand, "-") {
		words = append(words, "--")
	}
	if rerun.operand != "" {
		words = append(words, rerun.operand)
	}
	return shellLine(words...)
}

// flagWords gives the words that set a flag to its present value.
func flagWords(flag *pflag.Flag) []string {
	name := "--" + flag.Name
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		var words []string
		for _, item := range list.GetSlice() {
			words = append(words, name, item)
		}
		return words
	}
	if flag.Value.Type() != "bool" {
		return []string{name, flag.Value.String()}
	}
	if flag.Value.String() == "true" {
		return []string{name}
	}
	return nil
}

// shellLine joins words into a shell command, with their credentials masked.
func shellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellWord(secret.Hide(word))
	}
	return strings.Join(quoted, " ")
}

// shellWord quotes a word if a shell needs that. Single quotes are easier to read than backslashes.
func shellWord(word string) string {
	if shellquote.Join(word) == word {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
