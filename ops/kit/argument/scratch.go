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

// Scratch holds the memory that the arguments of one call point to. The zero value is empty, and uses host memory.
type Scratch struct {
	// OnDevice has the scratch use device memory.
	OnDevice bool
	uses     []Use
}

// Place completes the Bytes of a value. It copies the texts and the targets within the value to the
// scratch, and writes their addresses. It encodes the tensor maps.
func (s *Scratch) Place(c ops.Call, v Value) error {
	for _, scalar := range v.Scalars() {
		var data []byte
		var err error
		switch {
		case scalar.tensor != nil:
			data, err = scalar.tensor.encode(c)
		case scalar.Text.Set:
			data, err = s.pointerTo(c, "text of "+scalar.Name(), append([]byte(scalar.Text.Value), 0), 1)
		case scalar.Target != nil:
			if err := s.Place(c, *scalar.Target); err != nil {
				return err
			}
			data, err = s.pointerTo(c, "pointer_to of "+scalar.Name(), scalar.Target.Bytes, scalar.Target.Align)
		}
		if err != nil {
			return err
		}
		copy(v.Bytes[scalar.Offset:], data)
	}
	return nil
}

// pointerTo is [Scratch.Copy], but gives the address as the bytes of a pointer.
func (s *Scratch) pointerTo(c ops.Call, name string, data []byte, align int) ([]byte, error) {
	address, err := s.Copy(c, name, data, align)
	return binary.LittleEndian.AppendUint64(nil, address), err
}

// Copy copies data to the scratch, between guards, and gives its address. A failure calls the data by name.
func (s *Scratch) Copy(c ops.Call, name string, data []byte, align int) (uint64, error) {
	request := memory.Request{
		Memory: device.Host,
		Shape:  []int64{int64(len(data))},
		Align:  max(int64(align), host.Alignment),
		Guard:  scratchGuard,
		Name:   name,
	}
	if s.OnDevice {
		request.Memory = device.Global
	}
	buffer, err := memory.Alloc(c, request)
	if err != nil {
		return 0, err
	}
	s.uses = append(s.uses, NewUse(buffer, InOut, name))
	return buffer.Span.Address, buffer.Write(c, 0, data)
}

// Uses lists the scratch's buffers, which the code may read and write.
func (s *Scratch) Uses() []Use { return s.uses }

// Release frees all the memory. It gives the first failure, such as a write into a guard.
func (s *Scratch) Release() error {
	var first error
	for _, use := range s.uses {
		err := use.Buffer.Release()
		first = cmp.Or(first, err)
	}
	s.uses = nil
	return first
}
