package argument

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"reflect"
	"strings"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/optest"
	"scenariorunner/schema/grammar"
)

func keyed[K Keys](k K) Of[K] { return Of[K]{Keyed: ops.Some(k)} }

func structOf[K Keys](members ...Of[K]) kernelKeys[K] {
	return kernelKeys[K]{Compound: Compound[K]{Struct: ops.Some(members)}}
}

func plainC(p Plain) C { return keyed(outerKeys{WithText: WithText{Plain: p}}) }

func scalar(p Plain) WithTensorMap { return WithTensorMap{Plain: p} }

func number(n int64) ops.Opt[ops.Number] { return ops.Some(ops.Number{Int: n}) }

type (
	inner  = kernelKeys[WithTensorMap]
	middle = kernelKeys[inner]
	outer  = kernelKeys[middle]
)

func TestEveryDTypeIsAKey(t *testing.T) {
	words, _ := ops.DType("").Words()
	keys := grammar.NewCatalog([]ops.Op{&ops.Spec[Plain, ops.None]{Name: "plain"}}, nil).Op("plain").Args
	for _, word := range words {
		var p Plain
		reflect.ValueOf(&p).Elem().FieldByIndex(keys.Field(word).Index).Set(reflect.ValueOf(number(1)))
		v, err := p.value(place{}.item(0))
		if err != nil || string(v.DType) != word || v.DType.Decode(v.Bytes).Float64() != 1 {
			t.Errorf("{%s: 1} gives %+v, %v", word, v, err)
		}
	}
}

func TestStructsAreLaidOutAsInC(t *testing.T) {
	// struct { char a; struct { short b; long c; char d; } e; struct {} f; int g; char h; }
	sent := []Kernel{keyed(structOf(
		keyed(middle{WithTensorMap: scalar(Plain{Int8: number(1)})}),
		keyed(structOf(
			keyed(inner{WithTensorMap: scalar(Plain{Int16: number(2)})}),
			keyed(inner{WithTensorMap: scalar(Plain{Int64: number(3)})}),
			keyed(inner{WithTensorMap: scalar(Plain{Int8: number(4)})}),
		)),
		keyed(structOf[inner]()),
		keyed(middle{WithTensorMap: scalar(Plain{Int32: number(5)})}),
		keyed(middle{WithTensorMap: scalar(Plain{Int8: number(6)})}),
	))}
	var wire bytes.Buffer
	var args []Kernel
	if err := gob.NewEncoder(&wire).Encode(sent); err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(&wire).Decode(&args); err != nil {
		t.Fatal(err)
	}
	want := make([]byte, 48)
	for i, offset := range []int{0, 8, 16, 24, 36, 40} {
		want[offset] = byte(i + 1)
	}
	if got, err := Values(args); err != nil || !bytes.Equal(got[0].Bytes, want) || got[0].Align != 8 {
		t.Errorf("got %+v, %v; want %v", got, err, want)
	}
}

func TestAScalarOutOfRangeIsNamed(t *testing.T) {
	_, err := Values([]Kernel{
		keyed(outer{WithTensorMap: scalar(Plain{Int8: number(1)})}),
		keyed(structOf(keyed(middle{WithTensorMap: scalar(Plain{Uint16: number(-1)})}))),
	})
	if err == nil || !ops.Classify(err).Mistake || err.Error() != "args[1].struct[0]: -1 is not a value of uint16" {
		t.Errorf("got %v", err)
	}
}

func TestWatch(t *testing.T) {
	for _, m := range []device.Memory{device.Host, device.Pinned, device.Global} {
		l := optest.NewLocal(t)
		buffer := func() ops.Opt[ops.Ref[*ops.Buffer]] {
			b, err := memory.Alloc(l, memory.Request{Memory: m, DType: ops.Int32, Shape: []int64{2, 3}})
			l.Must(err)
			l.Must(memory.Fill(l, b, ops.Fill{Word: ops.Some(ops.FillZero)}))
			return ops.Some(ops.Hold(l, b, ops.Lifetime{}))
		}
		in := buffer()
		out := buffer()
		both := buffer()
		values, err := Values([]C{
			plainC(Plain{In: in}),
			plainC(Plain{Out: out}),
			{Buffer: both},
		})
		l.Must(err)
		if got := binary.LittleEndian.Uint64(values[2].Bytes); got != both.Value.Get().Span.Address {
			t.Errorf("%s: a buffer is passed as %#x", m, got)
		}
		writing := func(b ops.Opt[ops.Ref[*ops.Buffer]]) error {
			return Watch(l, values, func() error { return b.Value.Get().Write(l, 16, []byte{7}) })
		}
		l.Must(writing(both))
		if data, _ := memory.Read(l, out.Value.Get().Span); bytes.Count(data, []byte{0}) > 4 {
			t.Errorf("%s: the out holds %v", m, data)
		}
		const want = "args[0] is an in, but 1 of its 6 int32 elements changed:\n  index [1, 1] (offset 16): 7, was 0"
		if err := writing(in); err == nil || ops.Classify(err).Code != ops.Mismatch || err.Error() != want {
			t.Errorf("%s: got %v", m, err)
		}
		values, _ = Values([]C{plainC(Plain{In: in}), plainC(Plain{Out: in})})
		const overlaps = "args[1] is an out, whose random bytes would overwrite args[0]"
		if err := writing(both); err == nil || !strings.Contains(err.Error(), overlaps) {
			t.Errorf("%s: got %v", m, err)
		}
	}
}
