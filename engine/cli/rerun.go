package cli

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
)

// caseFlags are the flags that bear on how one case ends.
var caseFlags = []string{"set", "ucx", "trust", "timeout", "isolate", "device", "gdr", "gdr-lib", "launch", "baseline", "tolerance"}

// rerun gives the shell command that runs one case alone.
func (r *running) rerun(in input, id string) string {
	words := []string{os.Args[0], "run", "--case", id}
	if r.execution.seed != 1 {
		words = append(words, "--seed", strconv.FormatUint(r.execution.seed, 10))
	}
	r.flags.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(caseFlags, flag.Name) {
			return
		}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			for _, item := range list.GetSlice() {
				words = append(words, "--"+flag.Name, item)
			}
		} else if flag.Value.Type() != "bool" {
			words = append(words, "--"+flag.Name, flag.Value.String())
		} else if flag.Value.String() == "true" {
			words = append(words, "--"+flag.Name)
		}
	})
	// The operand stays as it was given, since it decides which files the scenario may read.
	if in.operand != "-" && strings.HasPrefix(in.operand, "-") {
		words = append(words, "--")
	}
	if in.operand != "" {
		words = append(words, in.operand)
	}
	return shellLine(words...)
}

// shellLine gives a command as a shell would read it.
func shellLine(words ...string) string {
	for i, word := range words {
		if words[i] = shellquote.Join(word); words[i] != word {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" // Easier to read than backslashes.
		}
	}
	return strings.Join(words, " ")
}
