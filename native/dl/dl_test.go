package dl

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSystemLibrary(t *testing.T) {
	lib, err := Open("libm.so.6")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(lib.Path()); err != nil || !filepath.IsAbs(lib.Path()) {
		t.Errorf("path %q is not a file: %v", lib.Path(), err)
	}
	if address, err := lib.Symbol("cos"); address == nil || err != nil {
		t.Errorf("cos = %v, %v", address, err)
	}
	if _, err := lib.Symbol("absent"); err == nil || !strings.Contains(err.Error(), "no symbol absent") {
		t.Errorf("an absent symbol gave %v", err)
	}
}

func TestAbsentIsNotBroken(t *testing.T) {
	damaged := filepath.Join(t.TempDir(), "libdamaged.so")
	if err := os.WriteFile(damaged, []byte("not a library"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, absent := range map[string]bool{"": true, "libabsent.so.9": true, damaged + ".1": true, damaged: false} {
		if _, err := Open(name); err == nil || errors.Is(err, ErrNotFound) != absent {
			t.Errorf("Open(%q) = %v; absent is %v", name, err, absent)
		}
	}
}
