package nixl

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// oldestVersion is the first to have the C API as a shared library.
const oldestVersion = "0.10.1"

const versionNeeded = "NIXL " + oldestVersion + " or later is needed"

// isTooOld reports whether a version comes before [oldestVersion].
var isTooOld = regexp.MustCompile(`^0\.(\d\.|10\.0)`).MatchString

var (
	// versionLine matches the version in a package's records.
	versionLine = regexp.MustCompile(`(?m)^Version: (\S+)`)
	// loggedVersion matches the two C strings with which NIXL logs its version.
	loggedVersion = regexp.MustCompile(`NIXL version: \x00+(\d+\.\d+[[:graph:]]*)\x00`)
)

// versionOf gives the version of the libraries in a folder, or "unknown". The C API has no call for it.
func versionOf(folder string) string {
	// The library's own word comes first. A build from source installs no records,
	// and `pip install --target --upgrade` leaves those of the old version behind.
	if version := findInFile(filepath.Join(folder, "libnixl_common.so"), loggedVersion); version != "" {
		return version
	}
	records := []string{filepath.Join(folder, "pkgconfig/nixl.pc")}
	// A wheel keeps its libraries in .NAME.mesonpy.libs, and its records beside that folder.
	if hidden, ok := strings.CutSuffix(filepath.Base(folder), ".mesonpy.libs"); ok {
		wheel := strings.TrimPrefix(hidden, ".")
		records = append(records, globIn(filepath.Dir(folder), wheel+"-*.dist-info/METADATA")...)
	}
	for _, record := range records {
		if version := findInFile(record, versionLine); version != "" {
			return version
		}
	}
	return "unknown"
}

// findInFile gives the pattern's first group in a file, or "" if the file is unreadable or has no match.
func findInFile(path string, pattern *regexp.Regexp) string {
	content, _ := os.ReadFile(path)
	if found := pattern.FindSubmatch(content); found != nil {
		return string(found[1])
	}
	return ""
}
