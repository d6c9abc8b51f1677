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
	// reportsMappingType says that info gives a mapping's type, as it does from 2.4.
	reportsMappingType bool
}

// load opens the library at a path, or the system's if the path is "".
func load(path string) (*library, error) {
	path = cmp.Or(path, soname)
	shared, err := dl.Open(path)
	if errors.Is(err, dl.ErrNotFound) {
		return nil, fmt.Errorf("no GDRCopy library: %s not found "+
			"(install GDRCopy, name its library with --gdr-lib, or use --gdr emulated)", path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (name a working GDRCopy library with --gdr-lib, or use --gdr emulated)", err)
	}

	lib := &library{}
	lib.attribute, _ = shared.Symbol("gdr_get_attribute")

	// gdr_get_info is all there is before 2.4, but it fails in dma-buf mode.
	infoName := "gdr_get_info"
	if _, err := shared.Symbol("gdr_get_info_v2"); err == nil {
		infoName = "gdr_get_info_v2"
		lib.reportsMappingType = true
	}

	required := []struct {
		name    string
		address *unsafe.Pointer
	}{
		{"gdr_open", &lib.open},
		{"gdr_close", &lib.close},
		{"gdr_pin_buffer", &lib.pin},
		{"gdr_unpin_buffer", &lib.unpin},
		{infoName, &lib.info},
		{"gdr_map", &lib.mmap},
		{"gdr_unmap", &lib.unmap},
		{"gdr_copy_to_mapping", &lib.copyTo},
		{"gdr_copy_from_mapping", &lib.copyFrom},
		{"gdr_runtime_get_version", &lib.libraryVersion},
		{"gdr_driver_get_version", &lib.driverVersion},
	}
	for _, function := range required {
		*function.address, err = shared.Symbol(function.name)
		if err != nil {
			return nil, fmt.Errorf("%w (the library must be GDRCopy 2.0 or later)", err)
		}
	}
	return lib, nil
}

func (l *library) version() Version {
	var major, minor C.int
	C.call_library_version(l.libraryVersion, &major, &minor)
	return Version{int(major), int(minor)}
}

// whyOpenFailed works out why gdr_open failed, as it does not say.
func (l *library) whyOpenFailed(node string) error {
	file, err := os.OpenFile(node, os.O_RDWR, 0)
	if err == nil {
		_ = file.Close()
	}
	return explainOpen(l.version(), node, err)
}

// explainOpen gives the cause and the remedy of a failed gdr_open.
// err is the result of our own attempt to open the kernel module's device file.
func explainOpen(v Version, node string, err error) error {
	switch {
	case err == nil:
		return fmt.Errorf("the GDRCopy library %v does not work with the kernel module behind %s "+
			"(install both from one release; GDRCOPY_ENABLE_LOGGING=1 shows more)", v, node)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("no %s for GDRCopy %v "+
			"(load the gdrdrv kernel module, and pass the device to a container; or use --gdr emulated)", node, v)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("no permission to open %s (ask for read and write access to it, or use --gdr emulated)", node)
	default:
		return fmt.Errorf("%w (load the gdrdrv kernel module, or use --gdr emulated)", err)
	}
}
