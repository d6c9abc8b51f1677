package c

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/native/cc"
	"scenariorunner/native/elfsymbols"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/build"
)

// source is a step's source with the local files that its build reads.
type source struct {
	cc.Source
	headers build.Headers
	// linked holds the checksums of the local libraries that the options name.
	linked []uint32
	// refusal places a failed build in the scenario.
	refusal build.Refusal
}

// inlineName is the file that source in a scenario is compiled from.
const inlineName = "inline.c"

// cString escapes a text for a string literal of C.
var cString = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// gather reads a step's source, and the local files that it includes or that its options name.
func gather(files ops.Files, a loadArgs) (*source, error) {
	s := &source{}
	s.Language = a.language()
	text, err := s.readMain(files, a)
	if err != nil {
		return nil, err
	}
	s.Files = map[string]string{s.Main: text}

	// The folders of -I get copies. The compiler's other folders of headers stay among the options.
	s.headers = build.Headers{Files: files, Texts: s.Files}
	options := s.headers.TakeFolders(a.Options.Value)
	s.Folders = slices.Clone(s.headers.Folders)
	for _, name := range []string{"-iquote", "-isystem", "-idirafter"} {
		relative := slices.DeleteFunc(operands(options, name), path.IsAbs)
		s.headers.Folders = append(s.headers.Folders, relative...)
	}
	s.headers.Follow(path.Dir(s.Main), text)

	if err := s.takeLibraryFolders(options); err != nil {
		return nil, err
	}
	if err := s.takeOptions(options); err != nil {
		return nil, err
	}
	s.Options = append(s.Options, build.Defines(a.Defines.Value)...)
	return s, nil
}

// readMain sets the name of the file to compile, and gives its text.
func (s *source) readMain(files ops.Files, a loadArgs) (string, error) {
	if a.File.Set {
		s.Main = path.Clean(a.File.Value.Name)
		data, err := io.ReadAll(a.File.Value.Open())
		return string(build.Text(data)), err
	}
	s.Main = inlineName
	s.refusal.Scenario, s.refusal.FirstLine = files.Origin("source")
	// The compiler and a stack then name the scenario's own lines.
	origin := fmt.Sprintf("#line %d \"%s\"\n", s.refusal.FirstLine, cString.Replace(s.refusal.Scenario))
	return origin + a.Source.Value, nil
}

// operands gives the operand of each option of a name, whether it is in the same word or in the next.
func operands(options []string, name string) []string {
	var found []string
	for i, option := range options {
		operand, matches := strings.CutPrefix(option, name)
		switch {
		case matches && operand != "":
			found = append(found, operand)
		case matches && i+1 < len(options):
			found = append(found, options[i+1])
		}
	}
	return found
}

// takeLibraryFolders collects the libraries that -L and -l name.
// Shared libraries stay where they lie, so the linker and the loader are led there.
func (s *source) takeLibraryFolders(options []string) error {
	for _, folder := range operands(options, "-L") {
		absoluteFolder, err := absolute(s.headers.Files, folder)
		if err != nil {
			return err
		}
		// The options' own relative -L leads into the copy of the source, where it finds nothing.
		s.Options = append(s.Options, "-L"+absoluteFolder, "-Xlinker", "-rpath="+absoluteFolder)
		for _, name := range operands(options, "-l") {
			if fileName, exact := strings.CutPrefix(name, ":"); exact {
				s.link(path.Join(folder, fileName))
				continue
			}
			s.link(path.Join(folder, "lib"+name+".so"))
			s.link(path.Join(folder, "lib"+name+".a"))
		}
	}
	return nil
}

// takeOptions adds the options to the source's, and collects the files that they name by relative paths.
func (s *source) takeOptions(options []string) error {
	for _, word := range options {
		mayBeLocalFile := word != "" && word[0] != '-' && !path.IsAbs(word)
		if !mayBeLocalFile {
			s.Options = append(s.Options, word)
			continue
		}
		if sharedObject.MatchString(word) && s.link(word) {
			library, err := absolute(s.headers.Files, word)
			if err != nil {
				return err
			}
			s.Options = append(s.Options, "-Xlinker", "-rpath="+path.Dir(library), library)
			continue
		}
		// The word may be a further source, an object, or the header of -include.
		const quoted = true
		s.headers.Find(".", word, quoted)
		s.Options = append(s.Options, word)
	}
	return nil
}

// link has a bundle carry a library at a relative path, also under the name that the loader will ask for.
// It reports whether the library exists.
func (s *source) link(name string) bool {
	if path.IsAbs(name) {
		return false
	}
	data, err := s.headers.Files.Read(name)
	if err != nil {
		return false
	}
	s.linked = append(s.linked, crc32.ChecksumIEEE(data))

	library, err := elfsymbols.Read(bytes.NewReader(data))
	if err != nil {
		return true // A static library has no other name.
	}
	if soname := library.Soname(); soname != "" && soname != path.Base(name) {
		_, _ = s.headers.Files.Read(path.Join(path.Dir(name), soname)) // The loader may find it elsewhere.
	}
	return true
}

// missingHeader matches the words of gcc and of clang.
var missingHeader = regexp.MustCompile(`fatal error: (?:(.+): No such file or directory|'(.+)' file not found)`)

// supply adds the header that a compiler's log calls missing, and reports whether it has found one.
// Only the compiler can name a header that a macro includes.
func (s *source) supply(log string) bool {
	found := missingHeader.FindStringSubmatch(log)
	if found == nil {
		return false
	}
	header := found[1] + found[2] // One of the groups is empty.
	before := slices.Collect(maps.Keys(s.Files))
	for _, includer := range before {
		s.headers.Find(path.Dir(includer), header, true)
	}
	return len(s.Files) > len(before)
}

// absolute gives the path, on the runner's machine, of a file or a folder that a step names.
func absolute(files ops.Files, name string) (string, error) {
	if path.IsAbs(name) {
		return name, nil
	}
	folder, err := files.Folder()
	return path.Join(folder, name), err
}
