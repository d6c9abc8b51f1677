package nixl

/*
#include <stdlib.h>
#include "binding.h"
*/
import "C"

import (
	"context"
	"encoding/binary"
	"unsafe"
)

// Notification is a text that an agent has been sent.
type Notification struct {
	// From is the name of the agent that sent it.
	From string
	Text string
}

// Notify sends a notification, and does not wait for it to arrive.
func (a *Agent) Notify(peer, text string) error {
	process.Lock()
	defer process.Unlock()
	return a.notify(peer, text).orNil()
}

func (a *Agent) notify(peer, text string) *Error {
	return a.callOn(peer, func() C.int { return C.nx_notify(a.handle, cText(peer), cText(text), C.size_t(len(text))) })
}

// Notified waits for the next notification. The notifications of one peer come in order.
// If ctx ends first, the error is that of ctx.
func (a *Agent) Notified(ctx context.Context) (Notification, error) {
	var next Notification
	var err error
	ended := pollUntil(ctx, func() bool {
		if len(a.notifications) == 0 {
			err = a.fetchNotifications()
		}
		if len(a.notifications) == 0 {
			return err != nil
		}
		next = a.notifications[0]
		a.notifications = a.notifications[1:]
		return true
	})
	if !ended {
		return Notification{}, ctx.Err()
	}
	return next, err
}

// fetchNotifications adds the notifications that NIXL has to the agent's own list.
func (a *Agent) fetchNotifications() error {
	var data *C.char
	var size C.size_t
	err := call(func() C.int { return C.nx_notifications(a.handle, &data, &size) })
	defer C.free(unsafe.Pointer(data))

	// The notifications before a failure still count.
	rest := unsafe.Slice((*byte)(unsafe.Pointer(data)), size)
	for len(rest) > 0 {
		var received Notification
		received.From, rest = cutText(rest)
		received.Text, rest = cutText(rest)
		a.notifications = append(a.notifications, received)
	}
	return err.orNil()
}

// cutText splits off the first text of the data, which follows its length.
func cutText(data []byte) (text string, rest []byte) {
	const lengthSize = 8
	end := lengthSize + binary.NativeEndian.Uint64(data)
	return string(data[lengthSize:end]), data[end:]
}
