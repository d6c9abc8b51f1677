package mem

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/npy"
	"scenariorunner/ops/optest"
)

// tensor describes 24 bytes.
type tensor struct {
	dtype ops.DType
	shape []int64
}

func (t tensor) alloc(name, proc string) string {
	return fmt.Sprintf("  - {mem.alloc: {dtype: %s, shape: %s, fill: zero}, as: %s, proc: %s}\n",
		t.dtype, spellShape(t.shape), name, proc)
}

// The bits of both sides are the same, so only their dtypes and shapes can tell them apart.
func TestUnlikeTensorsDiffer(t *testing.T) {
	matrix := tensor{ops.FP32, []int64{2, 3}}
	plainBytes := tensor{ops.Uint8, []int64{24}}
	for _, test := range []struct {
		actual, expected tensor
		says             string
	}{
		{matrix, matrix, ""},
		{matrix, tensor{ops.FP32, []int64{6}}, ""},
		{tensor{ops.FP32, []int64{6}}, matrix, ""},
		{matrix, plainBytes, ""},
		{plainBytes, matrix, ""},
		{matrix, tensor{ops.FP32, []int64{3, 2}}, "the shapes differ: actual is [2, 3] and expected is [3, 2]"},
		{matrix, tensor{ops.FP32, []int64{1, 2, 3}}, "the shapes differ"},
		{tensor{ops.Uint8, []int64{4, 6}}, tensor{ops.Uint8, []int64{6, 4}}, "the shapes differ"},
		{matrix, tensor{ops.Int32, []int64{2, 3}}, "the dtypes differ: actual is fp32 and expected is int32"},
		{tensor{ops.BF16, []int64{12}}, tensor{ops.FP16, []int64{12}}, "the dtypes differ"},
		{tensor{ops.Uint8, []int64{2, 12}}, tensor{ops.FP32, []int64{6}}, "the dtypes differ"},
	} {
		start := "procs: {peer: {}}\nsteps:\n" +
			test.actual.alloc("a", "main") + test.expected.alloc("near", "main") + test.expected.alloc("far", "peer")
		var documents []string
		for _, expected := range []string{"near", "far", "{file: e.npy}"} {
			documents = append(documents, start+"  - compare: {actual: a, expected: "+expected+"}\n")
			if !strings.Contains(test.says, "dtypes") { // With a tolerance, that is a mistake.
				documents = append(documents, start+"  - compare: {actual: a, expected: "+expected+", atol: 1}\n")
			}
		}
		for i := range documents {
			documents[i] = fmt.Sprintf("name: way%d\n%s", i, documents[i])
		}
		file := optest.File(t, strings.Join(documents, "---\n"))
		array := append(npy.Header(test.expected.dtype, test.expected.shape), make([]byte, 24)...)
		write(t, filepath.Join(filepath.Dir(file), "e.npy"), array)

		o := optest.Run(t, "", file)
		if len(o.Cases) != len(documents) {
			t.Fatalf("%v: not every case ran:\n%s", test, o.Console)
		}
		for _, c := range o.Cases {
			f := c.Failure
			mismatch := f != nil && f.Code == ops.Mismatch && f.Op == "compare" &&
				strings.Contains(f.Message, test.says)
			if test.says == "" && f != nil || test.says != "" && !mismatch {
				t.Errorf("%v, %s: got %+v", test, c.ID, f)
			}
		}

		// Export knows this verdict as it writes the step.
		program := optest.Command(t, "runner", "export", optest.File(t, documents[0])).EndWith(0).Console.String()
		if strings.Contains(program, `fail(MISMATCH, "%s", "`+test.says) != (test.says != "") {
			t.Errorf("%v: the exported program ends in:\n%s", test, program[len(program)-1000:])
		}
	}
}

func TestArraysInAnyOrderAreRead(t *testing.T) {
	optest.Pass(t, "testdata/orders.yaml")
}
