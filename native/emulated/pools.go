package emulated

import (
	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// poolBytes holds the bytes of a cache's pools.
type poolBytes [][]byte

func (e *emulator) openPools(pools []device.Span) (poolBytes, error) {
	if err := e.checkSpans(pools...); err != nil {
		return nil, err
	}
	opened := make(poolBytes, len(pools))
	for i, pool := range pools {
		opened[i] = host.Bytes(pool)
	}
	return opened, nil
}

// at gives size bytes from a place on, or the fault that a GPU would risk in reaching for them.
func (p poolBytes) at(place device.Place, size int64) ([]byte, error) {
	pool, offset := place.Pool(), place.Offset()
	if pool < 0 || pool >= len(p) || offset > int64(len(p[pool]))-size {
		return nil, device.Errorf(device.Fault, "%d bytes at offset %d lie outside pool %d", size, offset, pool)
	}
	return p[pool][offset:][:size], nil
}
