package ucx

// #include "remote.h"
import "C"

import "slices"

// Label is the id and the header of an active message.
type Label struct {
	ID uint16
	// Mark travels as the message's header, unless it is 0.
	Mark uint8
}

// Label gives the label of an active message, which ux_active_receive has packed into the tag.
func (m Message) Label() Label { return Label{ID: uint16(m.Tag), Mark: uint8(m.Tag >> 16)} }

// mailbox pairs the active messages of one id with their receives, oldest first. One of its lists is empty.
type mailbox struct {
	messages []*C.ux_active
	receives []activeReceive
}

// activeReceive is a receive that waits for its message. UCX learns of it only when that has come.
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
		box.receives = append(box.receives, activeReceive{op: op, address: address, length: length})
		w.deliver(id, box)
	})
}

// OldestActive describes an active message that no receive has taken: the oldest of the lowest id.
func (w *Worker) OldestActive() (oldest Message, found bool) {
	w.run(func() {
		for id, box := range w.mailboxes {
			if len(box.messages) == 0 || (found && uint64(id) > oldest.Tag) {
				continue
			}
			oldest = Message{Tag: uint64(id), Length: int64(box.messages[0].length)}
			found = true
		}
	})
	return oldest, found
}

// sortActive puts the messages that have come into their mailboxes.
func (w *Worker) sortActive() {
	var newestFirst []*C.ux_active
	for w.c.active != nil {
		newestFirst = append(newestFirst, w.c.active)
		w.c.active = w.c.active.next
	}
	for _, message := range slices.Backward(newestFirst) {
		id := uint16(message.id)
		box := w.mailboxes[id]
		box.messages = append(box.messages, message)
		w.deliver(id, box)
	}
}

// deliver takes a mailbox that has gained a message or a receive. It pairs the two if it can, and stores the rest.
func (w *Worker) deliver(id uint16, box mailbox) {
	if len(box.messages) > 0 && len(box.receives) > 0 {
		receive := box.receives[0]
		C.ux_active_receive(receive.op, box.messages[0], receive.address, receive.length)
		box = mailbox{messages: box.messages[1:], receives: box.receives[1:]}
	}
	w.store(id, box)
}

// store keeps a mailbox, unless it is empty.
func (w *Worker) store(id uint16, box mailbox) {
	if len(box.messages) == 0 && len(box.receives) == 0 {
		delete(w.mailboxes, id)
		return
	}
	w.mailboxes[id] = box
}

// cancel ends a tagged or an active receive that no message has matched.
func (w *Worker) cancel(op *C.ux_op) {
	C.ux_cancel(op)
	for id, box := range w.mailboxes {
		if i := slices.IndexFunc(box.receives, func(r activeReceive) bool { return r.op == op }); i >= 0 {
			w.store(id, mailbox{receives: slices.Delete(box.receives, i, i+1)})
			endOp(op, Canceled)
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
