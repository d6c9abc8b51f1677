package c

import (
	"bytes"
	"debug/elf"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/native/cc"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/build"
)

// source is a step's source with the local files that its build reads.
type source struct {
	cc.Source
	headers build.Headers
	linked  []uint32
	// refusal says where in the scenario it is.
	refusal build.Refusal
}

// inlineName is the file that source in a scenario is compiled from.
const inlineName = "inline.c"

var cString = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func gather(files ops.Files, a loadArgs) (*source, error) {
	s := &source{}
	var text string
	if a.File.Set {
		data, err := io.ReadAll(a.File.Value.Open())
		if err != nil {
			return nil, err
		}
		s.Main, text = path.Clean(a.File.Value.Name), string(build.Text(data))
	} else {
		// The compiler and a stack then name the scenario's own lines.
		s.refusal.Scenario, s.refusal.FirstLine = files.Origin("source")
		s.Main, text = inlineName, fmt.Sprintf("#line %d \"%s\"\n%s", s.refusal.FirstLine, cString.Replace(s.refusal.Scenario), a.Source.Value)
	}
	s.Files = map[string]string{s.Main: text}
	s.headers = build.Headers{Files: files, Texts: s.Files}
	options := s.headers.TakeFolders(a.Options.Value)
	s.Folders = slices.Clone(s.headers.Folders)
	for _, name := range []string{"-iquote", "-isystem", "-idirafter"} {
		s.headers.Folders = append(s.headers.Folders, slices.DeleteFunc(operands(options, name), path.IsAbs)...)
	}
	s.headers.Follow(path.Dir(s.Main), text)
	err := s.takeOptions(options)
	s.Options = append(s.Options, build.Defines(a.Defines.Value)...)
	return s, err
}

// operands gives what follows each option of a name, in its word or as the next.
func operands(options []string, name string) (found []string) {
	for i, option := range options {
		if operand, is := strings.CutPrefix(option, name); is && operand != "" {
			found = append(found, operand)
		} else if is && i+1 < len(options) {
			found = append(found, options[i+1])
		}
	}
	return found
}

// takeOptions collects the files that options name. Shared libraries stay where they lie, so the loader is led there.
func (s *source) takeOptions(options []string) error {
	for _, folder := range operands(options, "-L") {
		whole, err := absolute(s.headers.Files, folder)
		if err != nil {
			return err
		}
		// The options' own relative -L leads into the copy of the source, where it finds nothing.
		s.Options = append(s.Options, "-L"+whole, "-Xlinker", "-rpath="+whole)
		for _, name := range operands(options, "-l") {
			if file, exact := strings.CutPrefix(name, ":"); exact {
				s.link(path.Join(folder, file))
			} else {
				s.link(path.Join(folder, "lib"+name+".so"))
				s.link(path.Join(folder, "lib"+name+".a"))
			}
		}
	}
	for _, word := range options {
		switch {
		case word == "" || word[0] == '-' || path.IsAbs(word):
		case sharedObject.MatchString(word) && s.link(word):
			var err error
			if word, err = absolute(s.headers.Files, word); err != nil {
				return err
			}
			s.Options = append(s.Options, "-Xlinker", "-rpath="+path.Dir(word))
		default:
			s.headers.Find(".", word, true) // It may be a further source, an object, or the header of -include.
		}
		s.Options = append(s.Options, word)
	}
	return nil
}

// link has a bundle carry a library at a relative path, also under the name that the loader will ask for. It reports whether there is one.
func (s *source) link(name string) bool {
	if path.IsAbs(name) {
		return false
	}
	data, err := s.headers.Files.Read(name)
	if err != nil {
		return false
	}
	s.linked = append(s.linked, crc32.ChecksumIEEE(data))
	if file, err := elf.NewFile(bytes.NewReader(data)); err == nil {
		if own, _ := file.DynString(elf.DT_SONAME); len(own) > 0 && own[0] != path.Base(name) {
			_, _ = s.headers.Files.Read(path.Join(path.Dir(name), own[0])) // The loader may find it elsewhere.
		}
	}
	return true
}

// missingHeader matches the words of gcc and of clang.
var missingHeader = regexp.MustCompile(`fatal error: (?:(.+): No such file or directory|'(.+)' file not found)`)

// supply adds a header that only the compiler could name, as a macro does. It reports whether it has.
func (s *source) supply(log string) bool {
	had := slices.Collect(maps.Keys(s.Files))
	if found := missingHeader.FindStringSubmatch(log); found != nil {
		for _, includer := range had {
			s.headers.Find(path.Dir(includer), found[1]+found[2], true)
		}
	}
	return len(s.Files) > len(had)
}

// absolute gives the path, on the runner's machine, of what a step names.
func absolute(files ops.Files, name string) (string, error) {
	if path.IsAbs(name) {
		return name, nil
	}
	folder, err := files.Folder()
	return path.Join(folder, name), err
}
