package argument

import (
	"cmp"
	"encoding/binary"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// scratchGuard is the size of the guards around the target of a pointer_to.
const scratchGuard = 256

// Scratch holds the memory that the arguments of one call point to. The zero value is empty.
type Scratch struct {
	buffers []*ops.Buffer
}

// Place copies the texts and the targets within a value to host memory, and writes their addresses into its Bytes.
func (s *Scratch) Place(c ops.Call, v Value) error {
	for _, scalar := range v.Scalars() {
		var address uint64
		var err error
		switch {
		case scalar.Text.Set:
			address, err = s.Copy(c, "text of "+scalar.Name(), append([]byte(scalar.Text.Value), 0), 1)
		case scalar.Target != nil:
			if err := s.Place(c, *scalar.Target); err != nil {
				return err
			}
			address, err = s.Copy(c, "pointer_to of "+scalar.Name(), scalar.Target.Bytes, scalar.Target.Align)
		default:
			continue
		}
		if err != nil {
			return err
		}
		binary.LittleEndian.PutUint64(v.Bytes[scalar.Offset:], address)
	}
	return nil
}

// Copy copies data to host memory between guards, and gives its address. name stands for it in a failure.
func (s *Scratch) Copy(c ops.Call, name string, data []byte, align int) (uint64, error) {
	buffer, err := memory.Alloc(c, memory.Request{
		Memory: device.Host,
		Shape:  []int64{int64(len(data))},
		Align:  max(int64(align), host.Alignment),
		Guard:  scratchGuard,
		Name:   name,
	})
	if err != nil {
		return 0, err
	}
	s.buffers = append(s.buffers, buffer)
	copy(host.Bytes(buffer.Span), data)
	return buffer.Span.Address, nil
}

// Release frees all the memory. It gives the first failure, such as a write into a guard.
func (s *Scratch) Release() error {
	var first error
	for _, buffer := range s.buffers {
		err := buffer.Release()
		first = cmp.Or(first, err)
	}
	s.buffers = nil
	return first
}
