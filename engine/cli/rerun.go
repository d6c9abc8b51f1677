package cli

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/secret"
)

// caseFlags are the flags that bear on how one case ends, beside those of the back ends.
var caseFlags = []string{"trust", "timeout", "isolate", "launch", "baseline", "tolerance", "known"}

// rerun gives the shell command that runs one case of an operand alone.
func (f *flagSet) rerun(o *command.Options, operand, id string) string {
	words := []string{os.Args[0], "run", "--case", id}
	if o.Seed != 1 {
		words = append(words, "--seed", strconv.FormatUint(o.Seed, 10))
	}
	for _, set := range o.Sets {
		words = append(words, "--set", set)
	}
	f.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(caseFlags, flag.Name) && f.set.WithFlag(flag.Name) == nil {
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
	if operand != "-" && strings.HasPrefix(operand, "-") {
		words = append(words, "--")
	}
	if operand != "" {
		words = append(words, operand)
	}
	return shellLine(words...)
}

// shellLine gives a command as a shell would read it.
func shellLine(words ...string) string {
	for i, word := range words {
		word = secret.Hide(word)
		if words[i] = shellquote.Join(word); words[i] != word {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" // Easier to read than backslashes.
		}
	}
	return strings.Join(words, " ")
}
