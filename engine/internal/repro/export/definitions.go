package export

import (
	"regexp"
	"strings"
)

// definition is a piece of a library's C that a program has whole, or not at all.
type definition struct {
	text string
	// name names the macro, static function or static variable that the text defines.
	// It is "" for anything else, such as a type or a directive. A program has all of those.
	name    string
	isMacro bool
	// movesToTop marks #include lines that can join those at the top of the program.
	movesToTop bool
}

var (
	// notCode matches the parts of C that hold no names: comments, literals, attributes and the fields of structs.
	notCode = regexp.MustCompile(
		`//.*|(?s:/\*.*?\*/)|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|__attribute__\(\(.*?\)\)\)|(?:\.|->)\w+`)
	identifiers = regexp.MustCompile(`\w+`)

	// Each of these captures the name at the start of a definition. A variable must stand on one line.
	macroStart    = regexp.MustCompile(`^\s*#\s*define (\w+)`)
	functionStart = regexp.MustCompile(`^\s*static [^=(\n]*?(\w+)\(.*\) \{`)
	variableLine  = regexp.MustCompile(`^\s*static .*?(\w+)(?:\[\])?(?: = .*|\)\(void\))?;$`)

	// bodyOrInitializer matches C that can call functions and read variables.
	bodyOrInitializer = regexp.MustCompile(`\)\s*\{|=\s*[{&]|=[^{}]*;`)
)

func newDefinition(text string) definition {
	def := definition{text: text}
	code := notCode.ReplaceAllString(text, "")
	for _, start := range []*regexp.Regexp{macroStart, functionStart, variableLine} {
		if match := start.FindStringSubmatch(code); match != nil {
			def.name = match[1]
			def.isMacro = start == macroStart
			break
		}
	}
	return def
}

// splitter cuts a source into definitions.
type splitter struct {
	definitions []definition
	// pending holds the lines of the definition under way.
	pending strings.Builder
	// depth counts the brackets that are open in that definition.
	depth int
	// depthsAtIf holds the depth at each open conditional, with which each of its branches starts.
	depthsAtIf []int
	// pastConditional says that a conditional has come, on which the later #include lines may depend.
	pastConditional bool
}

// splitDefinitions cuts a source at its blank lines. A directive of a conditional that stands
// outside all brackets is a definition by itself, so it stays when the definitions around it go.
func splitDefinitions(source string) []definition {
	var s splitter
	for _, line := range logicalLines(source) {
		switch kind := directiveOf(line); {
		case kind != noDirective:
			s.addDirective(line, kind)
		case strings.TrimSpace(line) == "":
			s.cut()
		default:
			s.addCode(line)
		}
	}
	s.cut()
	return s.definitions
}

func (s *splitter) addCode(line string) {
	s.pending.WriteString(line)
	code := notCode.ReplaceAllString(line, "")
	s.depth += strings.Count(code, "{") + strings.Count(code, "(")
	s.depth -= strings.Count(code, "}") + strings.Count(code, ")")
}

func (s *splitter) addDirective(line string, kind directive) {
	innermost := len(s.depthsAtIf) - 1
	switch {
	case kind == ifDirective:
		s.depthsAtIf = append(s.depthsAtIf, s.depth)
	case innermost < 0:
		// The directive lacks its #if, which the compiler will report.
	case kind == endifDirective:
		s.depthsAtIf = s.depthsAtIf[:innermost]
	default:
		s.depth = s.depthsAtIf[innermost]
	}

	if s.depth > 0 {
		s.pending.WriteString(line)
		return
	}
	s.cut()
	s.pastConditional = true
	s.pending.WriteString(line)
	s.cut()
}

// cut ends the definition under way.
func (s *splitter) cut() {
	text := strings.TrimSpace(s.pending.String())
	s.pending.Reset()
	s.depth = 0
	if text == "" {
		return
	}
	def := newDefinition(text)
	def.movesToTop = strings.HasPrefix(text, "#include") && !s.pastConditional
	s.definitions = append(s.definitions, def)
}

// keepReached leaves out the named definitions that the steps do not need, directly or through other definitions.
func keepReached(definitions []definition, steps string) []definition {
	// A name has several definitions if a conditional chooses among them.
	search := reachSearch{byName: map[string][]definition{}, reached: map[string]bool{}}
	for _, def := range definitions {
		search.byName[def.name] = append(search.byName[def.name], def)
	}
	search.follow(steps)
	for _, def := range search.byName[""] {
		search.followUnnamed(def)
	}

	var kept []definition
	for _, def := range definitions {
		if def.name == "" || search.reached[def.name] {
			kept = append(kept, def)
		} else if directives := sharedDirectives(def.text); directives != "" {
			kept = append(kept, definition{text: directives})
		}
	}
	return kept
}

// reachSearch finds the names that a program needs.
type reachSearch struct {
	byName  map[string][]definition
	reached map[string]bool
}

func namesIn(text string) []string {
	return identifiers.FindAllString(notCode.ReplaceAllString(text, " "), -1)
}

func (s reachSearch) follow(text string) {
	for _, name := range namesIn(text) {
		s.reach(name)
	}
}

func (s reachSearch) reach(name string) {
	if s.reached[name] {
		return
	}
	s.reached[name] = true
	for _, def := range s.byName[name] {
		s.follow(def.text)
	}
}

// followUnnamed follows a definition that every program has. A type or a directive can need only macros:
// a field that is named like a function must not bring that function in, since the compiler would find it unused.
func (s reachSearch) followUnnamed(def definition) {
	if bodyOrInitializer.MatchString(notCode.ReplaceAllString(def.text, " ")) {
		s.follow(def.text)
		return
	}
	for _, name := range namesIn(def.text) {
		if found := s.byName[name]; len(found) > 0 && found[0].isMacro {
			s.reach(name)
		}
	}
}

// sharedDirectives gives the directives of a definition if one of its conditionals
// starts or ends outside it, and otherwise "". Those must stay when the definition goes.
func sharedDirectives(text string) string {
	var directives strings.Builder
	open := 0
	shared := false
	for _, line := range logicalLines(text) {
		kind := directiveOf(line)
		switch {
		case kind == noDirective:
			continue
		case kind == ifDirective:
			open++
		case open == 0:
			shared = true
		case kind == endifDirective:
			open--
		}
		directives.WriteString(line)
	}
	if !shared && open == 0 {
		return ""
	}
	return strings.TrimSpace(directives.String())
}
