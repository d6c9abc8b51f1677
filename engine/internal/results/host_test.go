package results_test

import (
	"reflect"
	"slices"
	"testing"

	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/ops"
)

func TestHostDifferences(t *testing.T) {
	was := reporttest.Laptop()
	now := reporttest.Laptop()
	now.Record["ucx"] = "1.13.1"
	now.Record["gpu"] = "a GPU"
	now.Env = map[string]string{"UCX_TLS": ""}
	now.Memory += 4096
	slices.Reverse(now.Record.List("ucx_transports"))
	want := []string{
		"UCX: was 1.22.0, now 1.13.1",
		"GPU: was none, now a GPU",
		`UCX_NET_DEVICES: was "lo", now unset`,
		`UCX_TLS: was unset, now ""`,
	}
	if got := was.Differences(now); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEveryFieldOfAHostIsCompared(t *testing.T) {
	for field := range reflect.TypeFor[ops.Host]().Fields() {
		if field.Name == "Record" || !field.IsExported() {
			continue
		}
		lacking := reporttest.Server()
		reflect.ValueOf(&lacking).Elem().FieldByIndex(field.Index).SetZero()
		if got := reporttest.Server().Differences(lacking); len(got) != 1 {
			t.Errorf("without %s, the differences are %q", field.Name, got)
		}
	}
}

func TestEveryEntryOfARecordIsCompared(t *testing.T) {
	for key := range reporttest.Server().Record {
		lacking := reporttest.Server()
		delete(lacking.Record, key)
		if got := reporttest.Server().Differences(lacking); len(got) != 1 {
			t.Errorf("without %s, the differences are %q", key, got)
		}
	}
}
