package results_test

import (
	"reflect"
	"slices"
	"testing"

	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/ops"
)

func TestHostDifferences(t *testing.T) {
	was, now := reporttest.Laptop(), reporttest.Laptop()
	now.UCX, now.GPU, now.Env = "1.13.1", "a GPU", map[string]string{"UCX_TLS": ""}
	now.Memory += 4096
	slices.Reverse(now.UCXTransports)
	want := []string{
		"GPU: was none, now a GPU",
		"UCX: was 1.22.0, now 1.13.1",
		`UCX_NET_DEVICES: was "lo", now unset`,
		`UCX_TLS: was unset, now ""`,
	}
	if got := was.Differences(now); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEveryFieldOfAHostIsCompared(t *testing.T) {
	for field := range reflect.TypeFor[ops.Host]().Fields() {
		lacking := reporttest.Server()
		reflect.ValueOf(&lacking).Elem().FieldByIndex(field.Index).SetZero()
		if got := reporttest.Server().Differences(lacking); len(got) != 1 {
			t.Errorf("without %s, the differences are %q", field.Name, got)
		}
	}
}
