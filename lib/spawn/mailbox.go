package spawn

import (
	"slices"
	"sync"

	"perclst/lib/event"
	"perclst/lib/fault"
)

// stage is how far a message has come. One that the model has answered leaves the mailbox.
type stage int

const (
	held      stage = iota // claude does not have it yet
	announced              // its turn starts when the caller says so
	handed                 // it is in claude's queue
	taken                  // it is in the conversation
	dropped                // claude went idle without it
)

type letter struct {
	event.Control
	stage stage
}

// mailbox holds the messages that were accepted, across attempts. Its lock decides
// the race with the end of the run: a message is either refused or waited for.
type mailbox struct {
	arrived chan struct{}

	mu      sync.Mutex
	letters []letter
	ids     map[string]bool // of all that it ever held: claude passes over a uuid that it knows
	closed  bool
}

func newMailbox() *mailbox { return &mailbox{arrived: make(chan struct{}, 1), ids: map[string]bool{}} }

// add calls announce before the run can end, unless it refuses the message.
func (m *mailbox) add(message event.Control, announce func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return fault.Errorf(fault.NotRunning, "the run is ending")
	}
	if m.ids[message.PromptID] {
		return fault.Errorf(fault.InvalidInput, "another message has the prompt_id %s", message.PromptID)
	}
	m.ids[message.PromptID] = true
	m.letters = append(m.letters, letter{Control: message})
	announce()
	select {
	case m.arrived <- struct{}{}:
	default: // the loop has yet to look
	}
	return nil
}

// advance moves the messages that match from one stage to another, and returns them. They are offered oldest first.
func (m *mailbox) advance(from, to stage, matches func(event.Control) bool) []event.Control {
	m.mu.Lock()
	defer m.mu.Unlock()
	var moved []event.Control
	for i, l := range m.letters {
		if l.stage == from && matches(l.Control) {
			m.letters[i].stage = to
			moved = append(moved, l.Control)
		}
	}
	return moved
}

// announceNext picks the oldest held message, but passes over those that are to come after the others.
func (m *mailbox) announceNext() (message event.Control, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.letters, func(l letter) bool { return l.stage == held && l.When != event.After })
	if i < 0 {
		i = slices.IndexFunc(m.letters, func(l letter) bool { return l.stage == held })
	}
	if i < 0 {
		return event.Control{}, false
	}
	m.letters[i].stage = announced
	return m.letters[i].Control, true
}

func everyMessage(event.Control) bool { return true }

// remove takes out the messages that are at one of these stages, and returns them.
func (m *mailbox) remove(stages ...stage) []event.Control {
	m.mu.Lock()
	defer m.mu.Unlock()
	var removed []event.Control
	var kept []letter
	for _, l := range m.letters {
		if slices.Contains(stages, l.stage) {
			removed = append(removed, l.Control)
		} else {
			kept = append(kept, l)
		}
	}
	m.letters = kept
	return removed
}

func (m *mailbox) has(matches func(letter) bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.letters, matches)
}

func (m *mailbox) holds(s stage) bool { return m.has(func(l letter) bool { return l.stage == s }) }

func (l letter) isDue() bool { return l.stage < taken }

// isDue reports whether claude has yet to take up a message, and still can.
func (m *mailbox) isDue() bool { return !m.isClosed() && m.has(letter.isDue) }

// explainsCut reports whether a message is why claude ended a turn early.
func (m *mailbox) explainsCut() bool {
	return m.has(func(l letter) bool { return l.isDue() && l.When == event.Now })
}

// isCutting reports whether a message waits for the current turn to be cut short.
func (m *mailbox) isCutting() bool {
	return m.has(func(l letter) bool { return l.stage == held && l.When == event.Now })
}

func (m *mailbox) isClosed() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.closed
}

// close refuses all later messages.
func (m *mailbox) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
}

// closeUnlessDue reports whether the mailbox is closed now.
func (m *mailbox) closeUnlessDue() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = m.closed || !slices.ContainsFunc(m.letters, letter.isDue)
	return m.closed
}
