package nvrtc

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
)

//go:embed include
var include embed.FS

// quiet lets libcu++ define the same macros again, in other words.
const quiet = "#pragma nv_diag_suppress 47\n"

// standard lists the C headers that kernels commonly include, and NVRTC lacks.
// Some are empty, since NVRTC has their device functions built in.
var standard = []string{"assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string"}

// nowhere starts the names under which NVRTC gets a source's texts. It looks for a header
// in the folder of the text that includes it, and must not find one that no bundle carries.
const nowhere = "/nonexistent/"

var (
	includeLine = regexp.MustCompile(`(?m)^([ \t]*#[ \t]*include[ \t]*[<"])([^">\r\n]+)`)
	defineFlag  = regexp.MustCompile(`(?s)^-D([^=]+)=(.*)`)
	inQuotes    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// prepared is a source as NVRTC is to get it.
func (s Source) prepared() Source {
	p := Source{Name: nowhere + s.Name, Headers: map[string]string{}, Options: []string{"--pre-include=" + nowhere + "defines"}}
	renamed := map[string]string{}
	for _, name := range standard {
		text, _ := include.ReadFile("include/" + name + ".h")
		// A header that is named cstddef would also stand in for that of an older libcu++.
		p.Headers[name+".h"], renamed["c"+name] = quiet+string(text), name+".h"
	}
	for name := range s.Headers {
		renamed[name] = nowhere + name
	}
	place := func(name, text string) string {
		return fmt.Sprintf("#line 1 \"%s\"\n", inQuotes.Replace(name)) + includeLine.ReplaceAllStringFunc(text, func(line string) string {
			if found := includeLine.FindStringSubmatch(line); renamed[found[2]] != "" {
				return found[1] + renamed[found[2]]
			}
			return line
		})
	}
	p.Text = place(s.Name, s.Text)
	for name, text := range s.Headers {
		p.Headers[renamed[name]] = place(name, text)
	}
	for alias, name := range s.Aliases {
		p.Headers[alias] = fmt.Sprintf("#include \"%s\"\n", renamed[name])
	}
	// As an option, a macro such as T would also reach NVRTC's built-in header, and break it.
	var defines strings.Builder
	for _, option := range s.Options {
		if found := defineFlag.FindStringSubmatch(option); found != nil {
			fmt.Fprintf(&defines, "#define %s %s\n", found[1], strings.ReplaceAll(found[2], "\n", " "))
		} else {
			p.Options = append(p.Options, option)
		}
	}
	p.Headers[nowhere+"defines"] = place("defines", defines.String())
	return p
}

var missingHeader = regexp.MustCompile(`(?m)^(?:(.*)\(\d+\): catastrophic|Command-line) error: (?:cannot|could not) open source file "(.*?)"`)

// Missing gives the header for lack of which the build failed, or "", and the text that includes it, or "" for an option.
func (b Build) Missing() (header, includer string) {
	if found := missingHeader.FindStringSubmatch(b.Log); found != nil {
		return found[2], found[1]
	}
	return "", ""
}
