package cli

import (
	"os"
	"strings"

	"github.com/kballard/go-shellquote"

	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/secret"
)

// learnCredentials notes the credentials of the command line and the environment, before anything is printed.
// The flags come first, so that a credential which is in both has the same mask on every machine.
func (f *flagSet) learnCredentials() {
	sets, _ := f.GetStringArray("set") // A command without the flag has no values.
	suite.LearnSets(sets)
	launches, _ := f.GetStringArray("launch")
	for _, launch := range launches {
		_, command, _ := strings.Cut(launch, "=")
		words, err := shellquote.Split(command)
		if err != nil {
			words = strings.Fields(command)
		}
		secret.LearnCommand("launch", words)
	}
	secret.LearnEnvironment(os.Environ(), f.set.Records)
}
