package source

import (
	"strings"
	"testing"
)

func TestTheCaretStandsUnderItsCharacter(t *testing.T) {
	columnsOf := map[string]int{"cafe ": 5, "caf\u00e9 ": 5, "cafe\u0301 ": 5, "缓存 ": 5}
	for before, columns := range columnsOf {
		file := &File{Name: "a.yaml", Text: before + "x\n"}
		shown := Diagnostic{Place: file.At(1, len([]rune(before))+1), Message: "wrong"}.Render(strings.Clone)
		if want := "| " + strings.Repeat(" ", columns) + "^\n"; !strings.HasSuffix(shown, want) {
			t.Errorf("after %+q:\n%s", before, shown)
		}
	}
}
