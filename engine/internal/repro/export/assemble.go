package export

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/secret"
)

//go:embed c/runtime.c
var runtimeSource string

// threadsFeature is the feature of the runtime that gives a process more than one thread.
const threadsFeature = "THREADS"

// libraryVariables gives the variables on which the libraries insist.
func (d *draft) libraryVariables() map[string]string {
	all := map[string]string{}
	for _, library := range d.libraries {
		maps.Copy(all, library.Variables)
	}
	return all
}

// assemble gives the finished program. limit is the time for a step that gives none.
func (d *draft) assemble(caseID string, limit time.Duration, baseEnv map[string]string) *CProgram {
	var link []string
	definitions := featureMacros(d.features)
	definitions = append(definitions, splitDefinitions(selectFeatures(runtimeSource, d.features))...)
	for _, library := range d.libraries {
		link = append(link, library.Link...)
		definitions = append(definitions, splitDefinitions(selectFeatures(library.Source, d.features))...)
	}

	steps := d.caseSection()
	includes := []string{"#define _GNU_SOURCE"}
	var helpers []string
	for _, def := range keepReached(definitions, steps) {
		if def.movesToTop {
			includes = append(includes, def.text)
		} else {
			helpers = append(helpers, def.text)
		}
	}

	sections := []string{d.heading(caseID, link) + strings.Join(includes, "\n"), d.tables(limit, baseEnv)}
	sections = append(sections, helpers...)
	sections = append(sections, steps)
	return &CProgram{Text: strings.Join(sections, "\n\n"), Link: link, libraries: d.libraries}
}

// heading gives the comment that tells a reader how to build and run the program.
func (d *draft) heading(caseID string, link []string) string {
	build := strings.Join(append([]string{"cc FILE"}, link...), " ")
	lines := []string{
		comment("The case " + caseID + ", written by runner export. Its steps are at the end."),
		"//",
		"//   " + build + " && ./a.out",
		"//",
		"// It exits 0 if every step goes as the scenario says. Otherwise it says which did not, and how.",
	}
	if d.features[threadsFeature] {
		lines = append(lines, "// With a glibc before 2.34, add -pthread.")
	}
	return strings.Join(lines, "\n") + "\n"
}

// tablesFormat takes the time limit, the constants of the threads, and their rows.
const tablesFormat = `// The time that a step may take, unless it says.
static const double SECONDS = %s;

// The conductor starts the other processes, each with its variables. A name alone is unset.
enum { CONDUCTOR, %sTHREADS };
static const struct {
	int process; // its first thread
	const char *name, *const *variables;
} threads[THREADS] = {
	[CONDUCTOR] = {.name = "conductor"},
%s};`

// tables gives the C that lists the processes, their variables and their threads.
func (d *draft) tables(limit time.Duration, baseEnv map[string]string) string {
	var constants, rows strings.Builder
	for _, t := range d.threads {
		fmt.Fprintf(&constants, "%s, ", t.constant)
		fmt.Fprintf(&rows, "\t[%s] = {.process = %s", t.constant, t.process.first.constant)
		if t == t.process.first {
			name := literal(oneLine(t.process.name))
			fmt.Fprintf(&rows, ", .name = %s, .variables = (const char *const[]){\n", name)
			for _, variable := range d.environment(t.process, baseEnv) {
				fmt.Fprintf(&rows, "\t\t%s,\n", literal(variable))
			}
			rows.WriteString("\t\tNULL}")
		}
		rows.WriteString("},\n")
	}
	return fmt.Sprintf(tablesFormat, d.spell(limit), constants.String(), rows.String())
}

// environment lists the variables of a process: NAME=VALUE to set a variable, and NAME alone to unset it.
func (d *draft) environment(p *process, baseEnv map[string]string) []string {
	entries := map[string]string{}
	for _, variables := range []map[string]string{d.libraryVariables(), baseEnv} {
		for name, value := range variables {
			entries[name] = name + "=" + value
		}
	}
	for name, value := range d.procs[p.name].Env {
		if value == nil {
			entries[name] = name
		} else {
			entries[name] = name + "=" + *value
		}
	}
	// The program takes a credential from its own environment.
	maps.DeleteFunc(entries, func(_, entry string) bool { return secret.Hide(entry) != entry })
	return slices.Sorted(maps.Values(entries))
}

// caseFormat takes the fields for the handles, and the body of steps().
const caseFormat = `// ---- The case ----

// The handles, each with the line that makes it.
static struct {
%s} *h;

static void steps(void) {
%s
}

int main(int argc, char **argv) {
	h = share(argc, argv, sizeof *h);
	play();
}
`

// caseSection gives the end of the program: the handles, the steps and main.
func (d *draft) caseSection() string {
	var fields strings.Builder
	for _, h := range d.handles {
		if h.Shared {
			// An array of one stands in shared memory itself, and is still used as a pointer.
			fmt.Fprintf(&fields, "\t%s %s[1];\n", h.Type, h.variable)
		} else {
			fmt.Fprintf(&fields, "\t%s *%s;\n", h.Type, h.variable)
		}
	}
	body := strings.TrimPrefix(strings.Join(indented(d.lines), "\n"), "\n")
	return fmt.Sprintf(caseFormat, fields.String(), body)
}
