package ffi

import (
	"errors"
	"testing"
)

func TestOnlyAnAbsentLibraryIsPassedOver(t *testing.T) {
	if _, err := openFirst("libffi.so.0", "/absent/libffi.so.8"); !errors.Is(err, ErrNotFound) {
		t.Errorf("with no libffi: %v", err)
	}
	if _, err := openFirst("libffi.so.0", "libm.so.6"); err == nil || errors.Is(err, ErrNotFound) {
		t.Errorf("with another library in its place: %v", err)
	}
}
