package ucx

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

const (
	configName = "ucx.conf"
	// maxConfigBytes is how much of a file is read.
	maxConfigBytes = 1 << 20
	// maxConfigLine is the longest line that UCX reads as one. It takes the rest for a further line.
	maxConfigLine = 198
)

// configLine is one NAME=VALUE of a ucx.conf: a setting, or a condition on the rest of its section.
type configLine struct {
	// section counts the changes of section before the line.
	section     int
	name, value string
}

// conditions gives, for the name of each condition, the function of libucs whose text its pattern must match.
var conditions = map[string]string{
	"CPU vendor":   "ucs_cpu_vendor_name",
	"CPU model":    "ucs_cpu_model_name",
	"Product name": "ucs_sys_dmi_product_name",
}

var (
	sectionLine   = regexp.MustCompile(`^\[([^\]]*)\]`)
	settingLine   = regexp.MustCompile(`^(UCX_\w+|CPU vendor|CPU model|Product name)\s*[=:](.*)`)
	inlineComment = regexp.MustCompile(`\s;.*`)
)

// readConfig gives the lines of a ucx.conf that mean something to UCX. It reports whether there is such a plain file.
func readConfig(path string) (lines []configLine, found bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxConfigBytes))
	return parseConfig(string(text)), err == nil
}

// parseConfig reads the text of a ucx.conf as UCX's own INI parser does.
func parseConfig(text string) []configLine {
	var lines []configLine
	// last is the latest setting. Its name is "" where an indented line would not continue it.
	var last configLine
	sectionName := ""
	for raw := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		raw, _, _ = strings.Cut(raw, "\x00") // UCX reads a line as a C string.
		line := strings.TrimSpace(raw)
		if line == "" || line[0] == ';' || line[0] == '#' {
			continue
		}
		indented := raw[0] != line[0]
		heading := sectionLine.FindStringSubmatch(line)
		setting := settingLine.FindStringSubmatch(inlineComment.ReplaceAllString(line, ""))
		switch {
		case indented && last.name != "":
			last.value = line // An indented line gives the last name a new value.
			lines = append(lines, last)
		case heading != nil:
			last.name = ""
			if heading[1] != sectionName {
				sectionName = heading[1]
				last.section++
			}
		case setting != nil:
			last.name = setting[1]
			last.value = strings.TrimSpace(setting[2])
			lines = append(lines, last)
		default:
			last.name = ""
		}
	}
	return lines
}

func (l configLine) isCondition() bool { return conditions[l.name] != "" }

// fits reports whether UCX would read the line as one.
func (l configLine) fits() bool { return len(l.name)+len("=")+len(l.value) <= maxConfigLine }

// formatConfig gives the text of one file that has the same effect on UCX as these files, read in turn.
func formatConfig(files []configSource) string {
	var text strings.Builder
	for i, file := range files {
		for _, line := range file.lines {
			fmt.Fprintf(&text, "[%d.%d]\n%s=%s\n", i, line.section, line.name, line.value)
		}
	}
	return text.String()
}
