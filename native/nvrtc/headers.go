package nvrtc

import (
	"fmt"
	"regexp"
	"strings"
)

// nowhere starts the names under which NVRTC gets a source's texts. NVRTC looks for a header
// in the folder of the text that includes it, and must not find a file that no bundle carries.
const nowhere = "/nonexistent/"

// definesHeader holds the macros of the options -D.
const definesHeader = "defines"

var (
	// includeLine matches an #include. Its groups are all up to the header's name, and that name.
	includeLine = regexp.MustCompile(`(?m)^([ \t]*#[ \t]*include[ \t]*[<"])([^">\r\n]+)`)
	// defineOption matches an option -D. Its groups are the macro and its value.
	defineOption = regexp.MustCompile(`(?s)^-D([^=]+)=(.*)`)
	// inQuotes escapes a text for a string literal of C.
	inQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// prepared gives the source as NVRTC is to get it.
func (s Source) prepared() Source {
	headers, renamed := standardHeaders()

	// Add the source's own headers.
	for name := range s.Headers {
		renamed[name] = nowhere + name
	}
	for name, text := range s.Headers {
		headers[renamed[name]] = renamed.apply(name, text)
	}
	for alias, name := range s.Aliases {
		headers[alias] = fmt.Sprintf("#include \"%s\"\n", renamed[name])
	}

	// As an option, a macro such as T would also reach NVRTC's built-in header, and break it.
	defines, options := splitDefines(s.Options)
	headers[nowhere+definesHeader] = "#include <" + builtinsHeader + ">\n" + renamed.apply(definesHeader, defines)
	options = append([]string{"--pre-include=" + nowhere + definesHeader}, options...)

	return Source{Name: nowhere + s.Name, Text: renamed.apply(s.Name, s.Text), Headers: headers, Options: options}
}

// renaming holds the names under which NVRTC gets headers, by the names under which they are included.
type renaming map[string]string

// apply renames the headers that a text includes. A #line keeps the text's own name in the compiler's messages.
func (r renaming) apply(name, text string) string {
	text = includeLine.ReplaceAllStringFunc(text, func(line string) string {
		groups := includeLine.FindStringSubmatch(line)
		if newName := r[groups[2]]; newName != "" {
			return groups[1] + newName
		}
		return line
	})
	return fmt.Sprintf("#line 1 \"%s\"\n%s", inQuotes.Replace(name), text)
}

// splitDefines turns the options -D into the text of a header, and gives the other options.
func splitDefines(options []string) (defines string, rest []string) {
	var text strings.Builder
	for _, option := range options {
		groups := defineOption.FindStringSubmatch(option)
		if groups == nil {
			rest = append(rest, option)
			continue
		}
		fmt.Fprintf(&text, "#define %s %s\n", groups[1], strings.ReplaceAll(groups[2], "\n", " "))
	}
	return text.String(), rest
}

// missingHeader matches NVRTC's error. Its groups are the text that includes the header, and the header.
var missingHeader = regexp.MustCompile(
	`(?m)^(?:(.*)\(\d+\): catastrophic|Command-line) error: (?:cannot|could not) open source file "(.*?)"`)

// Missing gives the header for lack of which the build failed, or "".
// includer names the text that includes the header, or is "" if an option does.
func (b Build) Missing() (header, includer string) {
	if found := missingHeader.FindStringSubmatch(b.Log); found != nil {
		return found[2], found[1]
	}
	return "", ""
}
