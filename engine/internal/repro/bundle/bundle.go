// Package bundle writes and reads failure bundles: one failing case, with all
// that another machine needs to run it again, as a .tar.gz.
package bundle

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// Version is the version of the format that this runner writes.
const Version = 1

// The limits on a bundle.
const (
	maxFileBytes     = 4 << 30
	maxManifestBytes = 4 << 20
	maxMembers       = 20_000
	// maxGrowth is how many bytes larger than its file a bundle may be once unpacked.
	// A writer stays below it by leaving large contents uncompressed.
	maxGrowth = 64 << 20
)

// The places in the archive, under its one folder.
const (
	manifestName = "bundle.json"
	readmeName   = "README.txt"
	logFolder    = "logs"
	fileFolder   = "files"
	// rootFolder holds the files that were named by absolute paths.
	rootFolder = "root"
)

// Manifest is a bundle's record of its case. A manifest that was read comes from a stranger, and is not trusted.
type Manifest struct {
	Version int       `json:"version"`
	Created time.Time `json:"created"`
	// Scenario is the archive's path of the file that holds the case.
	Scenario string `json:"scenario"`
	// Files gives the name that each scenario and data file had in messages, by its path in the archive.
	Files map[string]string `json:"files"`
	// Withheld lists the archive's paths of the data files that were left out, as hidden or as holding a credential.
	Withheld []string     `json:"withheld,omitempty"`
	Flags    Flags        `json:"flags"`
	Case     results.Case `json:"case"`
	Host     ops.Host     `json:"host"`
	// BelowBaseline says that all steps passed, and the case failed against --baseline.
	BelowBaseline bool `json:"below_baseline,omitempty"`
	// Env holds the libraries' variables in each process: the host's, under the scenario's `env`.
	Env map[string]map[string]string `json:"env"`
	// Packages holds the versions of the packages that the user's code had used.
	Packages results.Packages `json:"packages,omitempty"`
}

// notInFileNames is compiled on first use, since every worker would pay for it at its start.
var notInFileNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^\pL\pM\pN_]+`)
})

// FileName gives a safe name for a case's file or folder: the words of its id, and a digest.
// The digest covers the id and any further values that set the case apart.
func FileName(id string, further ...any) string {
	const longest = 100
	words := notInFileNames().ReplaceAllString(id, "-")
	words = strings.ToValidUTF8(words[:min(len(words), longest)], "") // The cut may have split a character.
	words = strings.Trim(words, "-")

	identity, _ := json.Marshal(append([]any{id}, further...))
	sum := sha256.Sum256(identity)
	digest := fmt.Sprintf("%x", sum[:5])
	if words == "" {
		return digest
	}
	return words + "-" + digest
}

// name gives the bundle's file name, without its extension.
// It is the same only for the same round of the same case, run in the same way.
func (m *Manifest) name() string {
	return FileName(m.Case.ID, m.Case.File, m.Case.Round, m.Flags, m.Host)
}
