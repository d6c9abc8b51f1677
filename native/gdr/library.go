package gdr

// #include "abi.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unsafe"

	"scenariorunner/native/dl"
)

const (
	soname     = "libgdrapi.so.2"
	driverNode = "/dev/gdrdrv"
)

// library holds the addresses of libgdrapi's functions.
type library struct {
	open, close, pin, unpin, info, mmap, unmap unsafe.Pointer
	copyTo, copyFrom                           unsafe.Pointer
	libraryVersion, driverVersion              unsafe.Pointer
	// attribute is nil before 2.5.
	attribute unsafe.Pointer
	// typesMappings says that info gives a mapping's type, as it does from 2.4.
	typesMappings bool
}

func load(path string) (*library, error) {
	path = cmp.Or(path, soname)
	shared, err := dl.Open(path)
	if errors.Is(err, dl.ErrNotFound) {
		return nil, fmt.Errorf("no GDRCopy library: %s not found (install GDRCopy, name its library with --gdr-lib, or use --gdr emulated)", path)
	} else if err != nil {
		return nil, fmt.Errorf("%w (name a working GDRCopy library with --gdr-lib, or use --gdr emulated)", err)
	}

	// symbol gives the first of the names that the library has.
	var missing error
	symbol := func(names ...string) (address unsafe.Pointer) {
		for _, name := range names {
			if address, err = shared.Symbol(name); err == nil {
				return address
			}
		}
		missing = cmp.Or(missing, err)
		return nil
	}
	lib := &library{
		open:  symbol("gdr_open"),
		close: symbol("gdr_close"),
		pin:   symbol("gdr_pin_buffer"),
		unpin: symbol("gdr_unpin_buffer"),
		// The older call is all there is before 2.4, but it fails in dma-buf mode.
		info:           symbol("gdr_get_info_v2", "gdr_get_info"),
		mmap:           symbol("gdr_map"),
		unmap:          symbol("gdr_unmap"),
		copyTo:         symbol("gdr_copy_to_mapping"),
		copyFrom:       symbol("gdr_copy_from_mapping"),
		libraryVersion: symbol("gdr_runtime_get_version"),
		driverVersion:  symbol("gdr_driver_get_version"),
	}
	if missing != nil {
		return nil, fmt.Errorf("%w (the library must be GDRCopy 2.0 or later)", missing)
	}
	_, err = shared.Symbol("gdr_get_info_v2")
	lib.typesMappings = err == nil
	lib.attribute, _ = shared.Symbol("gdr_get_attribute")
	return lib, nil
}

func (l *library) version() Version {
	var major, minor C.int
	C.call_library_version(l.libraryVersion, &major, &minor)
	return Version{int(major), int(minor)}
}

// whyClosed works out why gdr_open failed, as it does not say.
func (l *library) whyClosed(node string) error {
	file, err := os.OpenFile(node, os.O_RDWR, 0)
	if err == nil {
		_ = file.Close()
	}
	return explainOpen(l.version(), node, err)
}

// explainOpen takes the outcome of opening the kernel module's device.
func explainOpen(v Version, node string, err error) error {
	switch {
	case err == nil:
		return fmt.Errorf("the GDRCopy library %v does not work with the kernel module behind %s (install both from one release; GDRCOPY_ENABLE_LOGGING=1 shows more)", v, node)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("no %s for GDRCopy %v (load the gdrdrv kernel module, and pass the device to a container; or use --gdr emulated)", node, v)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("no permission to open %s (ask for read and write access to it, or use --gdr emulated)", node)
	default:
		return fmt.Errorf("%w (load the gdrdrv kernel module, or use --gdr emulated)", err)
	}
}
