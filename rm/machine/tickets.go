package machine

import (
	"time"

	"github.com/heddle-rm/heddle/rm/store"
)

// A ticket lasts a day, or until this many newer ones exist.
const (
	ticketLifetime = 24 * time.Hour
	maxTickets     = 100_000
)

type ticketKey struct{ user, key string }

// tickets remembers reserved ids and idempotency keys.
type tickets struct {
	// issued is oldest first. It may still list a reserved id that has been used.
	issued []store.Ticket
	unused map[uint32]bool
	byKey  map[ticketKey]store.Ticket
}

func newTickets(stored []store.Ticket) tickets {
	t := tickets{unused: map[uint32]bool{}, byKey: map[ticketKey]store.Ticket{}}
	for _, ticket := range stored {
		t.add(ticket)
	}
	return t
}

func (t *tickets) add(ticket store.Ticket) {
	t.issued = append(t.issued, ticket)
	if ticket.Key == "" {
		t.unused[ticket.App] = true
	} else {
		t.byKey[ticketKey{ticket.User, ticket.Key}] = ticket
	}
}

func (m *Machine) addTicket(ticket store.Ticket) {
	m.tickets.add(ticket)
	m.effects.Batch.Tickets = append(m.effects.Batch.Tickets, ticket)
	m.expireTickets()
}

func (m *Machine) dropTicket(app uint32) {
	delete(m.tickets.unused, app)
	m.effects.Batch.DropTickets = append(m.effects.Batch.DropTickets, app)
}

func (m *Machine) expireTickets() {
	t := &m.tickets
	for len(t.issued) > maxTickets || len(t.issued) > 0 && m.now.Sub(t.issued[0].Issued) > ticketLifetime {
		oldest := t.issued[0]
		t.issued = t.issued[1:]
		delete(t.byKey, ticketKey{oldest.User, oldest.Key})
		m.dropTicket(oldest.App)
	}
}
