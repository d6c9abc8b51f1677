package gdr

import (
	"errors"
	"syscall"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/gdr/gdrtest"
)

// This test bypasses the binding's rounding, to show that the stand-in has the rules that make rounding necessary.
func TestOlderDriversMishandleAShortPin(t *testing.T) {
	pinShort := func(r rig) (device.Span, Pin, error) {
		s := r.pages(t, 40)
		pin, err := r.conn.(*libraryConn).pin(s, uint64(s.Size))
		return s, pin, err
	}

	_, _, err := pinShort(libraryRig(t, gdrtest.StrictLength))
	wantErrno(t, err, syscall.EINVAL, "pin 40 bytes")

	for variant, want := range map[gdrtest.Variant]struct {
		size         int64
		sharesHandle bool
	}{
		gdrtest.Current:   {PageSize, false},
		gdrtest.Unrounded: {40, false},
		gdrtest.Old:       {40, true},
	} {
		r := libraryRig(t, variant)
		described, first, err := pinShort(r)
		check(t, err)
		next, second, err := pinShort(r)
		check(t, err)
		if want.sharesHandle {
			described = next
		}
		wantInfo(t, first, PinInfo{Address: described.Address, Size: want.size, PageSize: PageSize})
		check(t, second.Unpin())
		check(t, first.Unpin())
	}
}

func TestFullBAR1(t *testing.T) {
	for variant, native := range map[gdrtest.Variant]string{
		gdrtest.Current: "ENOMEM (12)",
		gdrtest.DMABuf:  "CUDA_ERROR_OUT_OF_MEMORY (2)",
	} {
		r := libraryRig(t, variant)
		s := r.pages(t, gdrtest.BAR1)
		r.pin(t, s)
		_, err := r.conn.Pin(s.Slice(0, 1))
		wantErrno(t, err, syscall.ENOMEM, "BAR1")
		wantNative(t, err, native)
	}
}

func TestPinStatusInDMABufMode(t *testing.T) {
	for status, want := range map[int]struct {
		errno  syscall.Errno
		native string
	}{
		1:   {syscall.EINVAL, "CUDA_ERROR_INVALID_VALUE (1)"},
		801: {syscall.ENOTSUP, "CUDA_ERROR_NOT_SUPPORTED (801)"},
		201: {syscall.EIO, "CUresult (201)"},
		12:  {syscall.ENOMEM, "ENOMEM (12)"},
		22:  {syscall.EINVAL, "EINVAL (22)"},
		95:  {syscall.ENOTSUP, "ENOTSUP (95)"},
	} {
		err := pinError(device.Span{Size: 1}, status, true)
		wantErrno(t, err, want.errno, "pin 1 bytes")
		wantNative(t, err, want.native)
	}
}

func wantNative(t *testing.T, err error, want string) {
	t.Helper()
	if e, ok := errors.AsType[*Error](err); !ok || e.Native() != want {
		t.Errorf("got %#v, want %s", err, want)
	}
}
