package ucx

// #include "remote.h"
import "C"

import (
	"slices"
	"unsafe"
)

// Label is what an active message has beside its data.
type Label struct {
	ID uint16
	// Mark travels as the message's header, unless it is 0.
	Mark uint8
}

// Label gives that of an active message.
func (m Message) Label() Label { return Label{ID: uint16(m.Tag), Mark: uint8(m.Tag >> 16)} }

// mailbox pairs the active messages of one id with their receives, oldest first. One of its lists is empty.
type mailbox struct {
	messages []*C.ux_active
	receives []activeReceive
}

// activeReceive is a request that UCX does not know of yet.
type activeReceive struct {
	op      *C.ux_op
	address C.uintptr_t
	length  C.size_t
}

// SendActive posts an active message.
func (e *Endpoint) SendActive(data Data, l Label) *Request {
	return e.worker.post(e, data, func(op *C.ux_op, address C.uintptr_t, length C.size_t) {
		C.ux_active_send(op, e.c, address, length, C.uint16_t(l.ID), C.uint8_t(l.Mark))
	})
}

// ReceiveActive posts a receive for the next active message with the id, from any endpoint.
func (w *Worker) ReceiveActive(data Data, id uint16) *Request {
	return w.post(nil, data, func(op *C.ux_op, address C.uintptr_t, length C.size_t) {
		box := w.mailboxes[id]
		box.receives = append(box.receives, activeReceive{op, address, length})
		w.deliver(id, box)
	})
}

// OldestActive describes an active message that no receive has taken: the oldest of the lowest id.
func (w *Worker) OldestActive() (m Message, found bool) {
	w.run(func() {
		for id, box := range w.mailboxes {
			if len(box.messages) > 0 && (!found || uint64(id) < m.Tag) {
				m, found = Message{Tag: uint64(id), Length: int64(box.messages[0].length)}, true
			}
		}
	})
	return m, found
}

// sortActive puts the messages that have come into their mailboxes.
func (w *Worker) sortActive() {
	var arrived []*C.ux_active
	for ; w.c.active != nil; w.c.active = w.c.active.next {
		arrived = append(arrived, w.c.active)
	}
	for _, message := range slices.Backward(arrived) {
		id := uint16(message.id)
		box := w.mailboxes[id]
		box.messages = append(box.messages, message)
		w.deliver(id, box)
	}
}

// deliver stores a mailbox that has gained a message or a receive.
func (w *Worker) deliver(id uint16, box mailbox) {
	if len(box.messages) > 0 && len(box.receives) > 0 {
		r := box.receives[0]
		C.ux_active_receive(r.op, box.messages[0], r.address, r.length)
		box = mailbox{box.messages[1:], box.receives[1:]}
	}
	w.store(id, box)
}

func (w *Worker) store(id uint16, box mailbox) {
	if w.mailboxes[id] = box; len(box.messages)+len(box.receives) == 0 {
		delete(w.mailboxes, id)
	}
}

// cancel ends a receive, of either sort, that no message has matched.
func (w *Worker) cancel(op *C.ux_op) {
	C.ux_cancel(op)
	for id, box := range w.mailboxes {
		if i := slices.IndexFunc(box.receives, func(r activeReceive) bool { return r.op == op }); i >= 0 {
			w.store(id, mailbox{receives: slices.Delete(box.receives, i, i+1)})
			C.ux_on_end(nil, C.UX_UCS_ERR_CANCELED, unsafe.Pointer(op))
		}
	}
}

// dropActive gives back the messages that were never received.
func (w *Worker) dropActive() {
	for _, box := range w.mailboxes {
		for _, message := range box.messages {
			C.ux_active_drop(w.c, message)
		}
	}
	clear(w.mailboxes)
}
