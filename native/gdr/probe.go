package gdr

import (
	"cmp"
	"errors"
	"fmt"
	"syscall"

	"scenariorunner/native/device"
)

// Info names the versions of a GDRCopy that works.
type Info struct {
	// Driver is "dma-buf" where the library needs no kernel module.
	Library, Driver string
}

// Probe opens the library, "" being the system's, and pins a page with it: on a GPU without
// GPUDirect RDMA, nothing else fails. If GDRCopy cannot work here, absent gives the cause and
// the remedy. The device is opened only once the library has.
func Probe(library string, openDevice func() (device.Device, error)) (info Info, absent string, err error) {
	c, cause := connect(library, driverNode)
	if cause != nil {
		return Info{}, cause.Error(), nil
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	info = Info{Library: c.about.Library.String(), Driver: c.about.Driver.String()}
	if c.about.DMABuf {
		info.Driver = "dma-buf"
	}
	if c.dev, err = openDevice(); err != nil {
		return Info{}, "", err
	}

	// A GPU or a BAR1 window that is full now may not be later, so the cases report that themselves.
	switch cause = c.pinPage(); {
	case !errors.Is(cause, syscall.EINVAL) && !errors.Is(cause, syscall.ENOTSUP):
		return info, "", nil
	case c.dev.Emulated():
		return Info{}, fmt.Sprintf("GDRCopy %s cannot pin the emulated device's memory: %v (it needs a GPU with GPUDirect RDMA; or use --gdr emulated)", info.Library, errors.Unwrap(cause)), nil
	default:
		return Info{}, fmt.Sprintf("GDRCopy %s cannot pin this GPU's memory: %v (it needs a GPU with GPUDirect RDMA, which GeForce GPUs lack; or use --gdr emulated)", info.Library, errors.Unwrap(cause)), nil
	}
}

func (c *libraryConn) pinPage() error {
	whole, err := c.dev.Alloc(device.Global, 2*PageSize)
	if err != nil {
		return err
	}
	pin, err := c.Pin(whole.Slice(int64(PageUp(whole.Address)-whole.Address), PageSize))
	if err == nil {
		err = pin.Unpin()
	}
	return cmp.Or(err, c.dev.Free(whole))
}
