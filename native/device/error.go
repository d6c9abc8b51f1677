package device

import "fmt"

// Class is the sort of an [Error], the same on every device.
type Class uint8

// The classes of error. After a Fault the device is of no further use to the process.
const (
	Invalid Class = iota
	NoMemory
	Unsupported
	Fault
)

// Error is a failure of a device or of the host's allocator.
type Error struct {
	Class   Class
	Message string
	// Native is the driver's own code and text, if it gave any.
	Native string
	// Format is the message without its values, if [Errorf] made it.
	Format string
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an error of the given class.
func Errorf(class Class, format string, args ...any) *Error {
	return &Error{Class: class, Message: fmt.Sprintf(format, args...), Format: format}
}
