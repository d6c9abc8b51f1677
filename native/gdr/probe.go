package gdr

import (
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

// Probe opens the library at a path, or the system's if the path is "", and pins a page with it:
// on a GPU without GPUDirect RDMA, only a pin fails. If GDRCopy cannot work here, absent gives the
// cause and the remedy. Probe calls openDevice only after the library has opened.
func Probe(library string, openDevice func() (device.Device, error)) (info Info, absent string, err error) {
	c, connectErr := connect(library, driverNode)
	if connectErr != nil {
		return Info{}, connectErr.Error(), nil
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	c.dev, err = openDevice()
	if err != nil {
		return Info{}, "", err
	}

	// Only a refusal makes GDRCopy absent. A GPU or a BAR1 window that is full
	// now may have room later, so the cases report that themselves.
	pinErr := c.pinPage()
	if errors.Is(pinErr, syscall.EINVAL) || errors.Is(pinErr, syscall.ENOTSUP) {
		return Info{}, c.explainRefusal(errors.Unwrap(pinErr)), nil
	}

	info = Info{Library: c.about.Library.String(), Driver: c.about.Driver.String()}
	if c.about.DMABuf {
		info.Driver = "dma-buf"
	}
	return info, "", nil
}

// explainRefusal gives the cause and the remedy when the library refuses to pin the device's memory.
func (c *libraryConn) explainRefusal(errno error) string {
	if c.dev.Emulated() {
		return fmt.Sprintf("GDRCopy %s cannot pin the emulated device's memory: %v "+
			"(it needs a GPU with GPUDirect RDMA; or use --gdr emulated)", c.about.Library, errno)
	}
	return fmt.Sprintf("GDRCopy %s cannot pin this GPU's memory: %v "+
		"(it needs a GPU with GPUDirect RDMA, which GeForce GPUs lack; or use --gdr emulated)", c.about.Library, errno)
}

// pinPage pins and unpins one page of new device memory.
func (c *libraryConn) pinPage() error {
	whole, err := c.dev.Alloc(device.Global, 2*PageSize)
	if err != nil {
		return err
	}
	pin, pinErr := c.Pin(whole.Slice(toPageStart(whole), PageSize))
	if pinErr == nil {
		pinErr = pin.Unpin()
	}
	freeErr := c.dev.Free(whole)
	if pinErr != nil {
		return pinErr
	}
	return freeErr
}
