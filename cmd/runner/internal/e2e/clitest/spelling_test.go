package clitest

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// clean is a scenario in the plainest spelling.
const clean = `name: größe/検査
matrix:
  größe: [4KiB]
steps:
  - mem.alloc: {size: 4096, memory: pinned, dtype: fp16, fill: zero}
    as: 領域
    timeout: 1m
    expect: {size: $(größe), dtype: fp16, count: 2048}
  - repeat: {times: 2, keep: true, steps: [sleep: 1ms]}
  - compare: {actual: 領域, expected: {byte: 1}}
    error: mismatch
`

// incidental matches the parts of the output that differ between two runs, or with the file's layout.
var incidental = regexp.MustCompile(`p\d\d_us: [\d.]+|\([\d.]+\w*µ?s\)|[<\d.]+m?s\b|address: \d+|\.yaml:\d+`)

func TestAFileAsPeopleSaveItRunsAsTheCleanOne(t *testing.T) {
	dir := t.TempDir()
	trace := func(t *testing.T, text string) string {
		write(t, dir+"/プラン 1.yaml", text)
		output := succeed(t, dir, "runner", "run", "-v", "--device", "emulated", "プラン 1.yaml")
		return incidental.ReplaceAllString(output, "")
	}
	want := trace(t, clean)
	if !strings.Contains(want, "größe/検査[größe=4096]") || !strings.Contains(want, "memory: pinned") {
		t.Fatalf("the clean file gave:\n%s", want)
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(with("\n", "\r\n"))
		return text
	}
	for name, text := range map[string]string{
		"CRLF":            with("\n", "\r\n"),
		"CR":              with("\n", "\r"),
		"BOM":             "\uFEFF" + clean,
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"no last newline": strings.TrimSuffix(clean, "\n"),
		"markers":         "---\n" + clean + "...\n---\n# nothing more\n",
		"blank keys":      "description:\nlabels:\nvars:\nenv:\nprocs:\n" + clean,
		"letter case": with(
			"pinned", "PINNED", "fp16", "Half", "zero", "Zero", "mismatch", "MisMatch",
			"true", "TRUE", "4KiB", "4kib", "1ms", "1MS"),
		"stray spaces": with(
			"pinned", `" pinned "`, "actual: 領域", `actual: "領域 "`, "4096", `" 4096 "`,
			"1m\n", "1 min  \n", "$(größe)", `" $( größe ) "`),
		"quoted": with(
			"4096", `"4096"`, "2048", `'2048'`, "times: 2", `times: "2"`,
			"true", `"true"`, "byte: 1", `byte: "1"`),
		"sizes": with(
			"4096", "4 KB", "4KiB", "0x1000", "2048", "2_048",
			"times: 2", "times: 02", "byte: 1", "byte: 1.0", "true", "yes"),
		"anchors": with(
			"{size: 4096, memory: pinned,", "{<<: [{size: 4096}, {memory: pinned, size: 1}],",
			"dtype: fp16, fill", "dtype: &t fp16, fill",
			"dtype: fp16, count", "dtype: *t, count"),
		"JSON": `{"name": "größe/検査", "matrix": {"größe": [4096]}, "steps": [
	{"mem.alloc": {"size": "4KiB", "memory": "pinned", "dtype": "fp16", "fill": "zero"},
		"as": "領域", "timeout": "1m", "expect": {"size": "$(größe)"}},
	{"repeat": {"times": 2, "keep": true, "steps": [{"sleep": "1ms"}]}},
	{"compare": {"actual": "領域", "expected": {"byte": 1}}, "error": ["mismatch"]}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			if got := trace(t, text); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

func TestAnAmbiguousFileGetsItsCause(t *testing.T) {
	dir := t.TempDir()
	noMark, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(clean)
	for _, test := range []struct{ text, want string }{
		{noMark, "not UTF-8"},
		{"steps:\n  - assert: true\nname: gr\xf6\xdfe", "3:9: the file is not UTF-8"},
		{`steps: [mem.alloc: {size: "4,096"}]`, "without separators"},
		{"name:\u00a0x\nsteps: [assert: true]",
			"1:6: this is not valid YAML: mapping values are not allowed in this context (this is U+00A0"},
		{"```yaml\nsteps: [assert: true]\n```", "Markdown's fence"},
		{"steps: [mem.alloc: {size: 1, memory: ｈｏｓｔ}]", `did you mean "host"`},
		{"%YAML 1.2\n---\nsteps: [assert: true]", "needs no %YAML directive"},
		{"{\n\t\"name\": \"a\\/b\"}",
			"2:12: this is not valid YAML: found unknown escape character (the YAML reader lacks"},
		{`{"name": "\ud83d\ude00"}`, "write the character itself"},
		{"steps: [sleep: 30]", "give its unit"},
		{"vars: {n: 2m}\nsteps: [mem.alloc: {size: $(n)}]", "write 2MiB"},
		{"vars: {n: '2'}\nsteps: [assert: n == 2]", "drop its quotes"},
		{"", "holds no scenario"},
	} {
		write(t, dir+"/a.yaml", test.text)
		status, output := runIn(t, dir, "runner", "check", "a.yaml")
		if status != 2 || !strings.Contains(output, test.want) {
			t.Errorf("%q: exit status %d, want 2 with %q:\n%s", test.text, status, test.want, output)
		}
	}
}
