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

// conditions gives the function of libucs whose text a condition's pattern must match.
var conditions = map[string]string{
	"CPU vendor": "ucs_cpu_vendor_name", "CPU model": "ucs_cpu_model_name", "Product name": "ucs_sys_dmi_product_name",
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

func parseConfig(text string) (lines []configLine) {
	var last configLine
	section := ""
	for raw := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		raw, _, _ = strings.Cut(raw, "\x00")
		line := strings.TrimSpace(raw)
		heading, setting := sectionLine.FindStringSubmatch(line), settingLine.FindStringSubmatch(inlineComment.ReplaceAllString(line, ""))
		switch {
		case line == "" || line[0] == ';' || line[0] == '#':
			continue
		case last.name != "" && raw[0] != line[0]:
			last.value = line // An indented line gives the last name a new value.
		case heading != nil:
			if last.name = ""; heading[1] != section {
				section, last.section = heading[1], last.section+1
			}
			continue
		case setting != nil:
			last.name, last.value = setting[1], strings.TrimSpace(setting[2])
		default:
			last.name = ""
			continue
		}
		lines = append(lines, last)
	}
	return lines
}

func (l configLine) isCondition() bool { return conditions[l.name] != "" }

func (l configLine) fits() bool { return len(l.name)+len("=")+len(l.value) <= maxConfigLine }

// formatConfig gives one file that means to UCX what these files do, read in turn.
func formatConfig(files []configSource) string {
	var text strings.Builder
	for i, file := range files {
		for _, line := range file.lines {
			fmt.Fprintf(&text, "[%d.%d]\n%s=%s\n", i, line.section, line.name, line.value)
		}
	}
	return text.String()
}
