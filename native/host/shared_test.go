package host_test

import (
	"bytes"
	"errors"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func mustShare(t *testing.T, size int64) device.Span {
	t.Helper()
	s, err := host.AllocShared(size)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func mustImport(t *testing.T, s device.Span) (part device.Span) {
	t.Helper()
	exported, err := host.Export(s)
	if err != nil {
		t.Fatal(err)
	}
	whole, err := host.Import(exported)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Free(whole) })
	return exported.Within(whole)
}

func TestAnImportIsTheSameMemory(t *testing.T) {
	first, second := mustShare(t, 100), mustShare(t, 10000)
	defer host.Free(first)
	defer host.Free(second)
	own := second.Slice(4090, 11)
	mapped := mustImport(t, own)

	copy(host.Bytes(mapped), "hello world")
	if got := string(host.Bytes(own)); got != "hello world" || mapped.Address == own.Address {
		t.Errorf("the owner sees %q at %#x, and the import is at %#x", got, own.Address, mapped.Address)
	}
}

func TestAStaleImportDamagesNoLaterAllocation(t *testing.T) {
	keeper, freed := mustShare(t, 1), mustShare(t, 4096)
	defer host.Free(keeper)
	stale := mustImport(t, freed)
	host.Free(freed)
	later := mustShare(t, 4096)
	defer host.Free(later)

	copy(host.Bytes(stale), bytes.Repeat([]byte{7}, 4096))
	if bytes.IndexByte(host.Bytes(later), 7) >= 0 {
		t.Error("a write through the stale import reached a later allocation")
	}
}

func TestSharingRefusals(t *testing.T) {
	private, err := host.Alloc(64)
	if err != nil {
		t.Fatal(err)
	}
	defer host.Free(private)
	s := mustShare(t, 64)
	defer host.Free(s)
	exported, err := host.Export(s)
	if err != nil {
		t.Fatal(err)
	}
	elsewhere, otherFile := exported, exported
	elsewhere.Machine = "another"
	otherFile.File.Inode++

	refusals := map[string]error{}
	_, refusals["private memory"] = host.Export(private)
	_, refusals["another machine"] = host.Import(elsewhere)
	_, refusals["another file"] = host.Import(otherFile)
	for name, err := range refusals {
		if refusal, ok := errors.AsType[*device.Error](err); !ok || refusal.Class != device.Unsupported {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
