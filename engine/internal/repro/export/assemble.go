package export

import (
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

//go:embed c/runtime.c
var runtimeSource string

// variables gives those that the libraries insist on.
func (p *program) variables() map[string]string {
	all := map[string]string{}
	for _, library := range p.libraries {
		maps.Copy(all, library.Variables)
	}
	return all
}

func (p *program) assemble(id string, limit time.Duration, env map[string]string) *Program {
	var link, definitions []string
	for _, library := range append([]*ops.CLibrary{{Source: runtimeSource}}, p.libraries...) {
		link, definitions = append(link, library.Link...), append(definitions, split(library.Source, p.features)...)
	}
	steps := p.steps()
	var includes, helpers []string
	for _, text := range reached(definitions, steps) {
		if strings.HasPrefix(text, "#include") {
			includes = append(includes, text)
		} else {
			helpers = append(helpers, text)
		}
	}
	heading := comment("The case "+id+", written by runner export. Its steps are at the end.") + "\n//\n" +
		"//   " + strings.Join(append([]string{"cc FILE"}, link...), " ") + " && ./a.out\n//\n" +
		"// It exits 0 if every step goes as the scenario says. Otherwise it says which did not, and how.\n"
	if p.features["THREADS"] {
		heading += "// With a glibc before 2.34, add -pthread.\n"
	}
	sections := slices.Concat([]string{heading + "#define _GNU_SOURCE\n" + strings.Join(includes, "\n"), p.tables(limit, env)}, helpers, []string{steps})
	return &Program{Text: strings.Join(sections, "\n\n"), Link: link, libraries: p.libraries}
}

// tables gives the processes, their variables and their threads.
func (p *program) tables(limit time.Duration, base map[string]string) string {
	constants, rows := "CONDUCTOR, ", "\t[CONDUCTOR] = {.name = \"conductor\"},\n"
	for _, t := range p.threads {
		constants += t.constant + ", "
		rows += fmt.Sprintf("\t[%s] = {.process = %s", t.constant, t.process.constant)
		if t.process == t {
			rows += p.format(", .name = %v, .variables = (const char *const[]){\n", oneLine(t.name))
			for _, variable := range p.environment(t.name, base) {
				rows += "\t\t" + literal(variable) + ",\n"
			}
			rows += "\t\tNULL}"
		}
		rows += "},\n"
	}
	return p.format("// The time that a step may take, unless it says.\nstatic const double SECONDS = %v;\n\n", limit) +
		"// The conductor starts the other processes, each with its variables. A name alone is unset.\n" +
		"enum { " + constants + "THREADS };\n" +
		"static const struct {\n\tint process; // its first thread\n\tconst char *name, *const *variables;\n} threads[THREADS] = {\n" + rows + "};"
}

func (p *program) environment(process string, base map[string]string) []string {
	entries := map[string]string{}
	for _, variables := range []map[string]string{p.variables(), base} {
		for name, value := range variables {
			entries[name] = name + "=" + value
		}
	}
	for name, value := range p.procs[process].Env {
		if entries[name] = name; value != nil {
			entries[name] += "=" + *value
		}
	}
	// The program takes a credential from its own environment.
	maps.DeleteFunc(entries, func(_, entry string) bool { return secret.Hide(entry) != entry })
	return slices.Sorted(maps.Values(entries))
}

func (p *program) steps() string {
	var text strings.Builder
	text.WriteString("// ---- The case ----\n\n// The handles, each with the line that makes it.\nstatic struct {\n")
	for _, h := range p.handles {
		if h.Shared {
			fmt.Fprintf(&text, "\t%s %s[1];\n", h.Type, h.variable)
		} else {
			fmt.Fprintf(&text, "\t%s *%s;\n", h.Type, h.variable)
		}
	}
	body := strings.TrimPrefix(strings.Join(indented(p.lines), "\n"), "\n")
	text.WriteString("} *h;\n\nstatic void steps(void) {\n" + body + "\n}\n\n" +
		"int main(int argc, char **argv) {\n\th = share(argc, argv, sizeof *h);\n\tplay();\n}\n")
	return text.String()
}

// split gives the definitions of a library's source, with the lines of the features that are in use.
func split(source string, features map[string]bool) []string {
	var kept strings.Builder
	var conditions []bool
	for line := range strings.Lines(source) {
		if feature, ok := strings.CutPrefix(line, "#if USES_"); ok {
			conditions = append(conditions, features[strings.TrimSpace(feature)])
		} else if line == "#endif\n" {
			conditions = conditions[:len(conditions)-1]
		} else if !slices.Contains(conditions, false) {
			kept.WriteString(line)
		}
	}
	return blankLines.Split(strings.TrimSpace(kept.String()), -1)
}

var (
	blankLines = regexp.MustCompile(`\n\n+`)
	// notCode matches what holds no names: comments, strings, attributes, and the fields of structs.
	notCode = regexp.MustCompile(`//.*|"(?:[^"\\]|\\.)*"|__attribute__\(\(.*?\)\)\)|(?:\.|->)\w+`)
	// defines finds the name of a macro, a static function with its body, or a static variable of one line.
	defines = regexp.MustCompile(`^\s*(?:#define (\w+)|static [^=(\n]*?(\w+)\(.*\) \{|static .*?(\w+)(?:\[\])?(?: = .*|\)\(void\))?;$)`)
	names   = regexp.MustCompile(`\w+`)
)

// reached leaves out the definitions that a text does not need, whether itself or through others.
func reached(definitions []string, text string) []string {
	nameOf := func(definition string) string {
		found := defines.FindStringSubmatch(notCode.ReplaceAllString(definition, ""))
		return strings.Join(found[min(1, len(found)):], "")
	}
	byName := map[string]string{}
	for _, definition := range definitions {
		byName[nameOf(definition)] = definition
	}
	needed := map[string]bool{"": true}
	var follow func(text string)
	follow = func(text string) {
		for _, name := range names.FindAllString(notCode.ReplaceAllString(text, " "), -1) {
			if !needed[name] {
				needed[name] = true
				follow(byName[name])
			}
		}
	}
	follow(text)
	return slices.DeleteFunc(definitions, func(definition string) bool { return !needed[nameOf(definition)] })
}
