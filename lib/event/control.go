package event

import (
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"perclst/lib/fault"
)

// Control is an order to a run that has started: a line on the stdin of perclst-spawn, or a letter in a run's inbox.
type Control struct {
	Type ControlType `json:"type"`

	// message
	Text     string `json:"text,omitempty"`
	When     Timing `json:"when,omitempty"`
	PromptID string `json:"prompt_id,omitempty"`
}

// Timing says when the model gets a message.
type Timing string

// The timings.
const (
	Next  Timing = ""      // beside the next tool result, or else as the next turn
	Now   Timing = "now"   // as a new turn, for which the current one is cut short
	After Timing = "after" // as a new turn, once the current one has ended
)

// MaxMessage is the size of the longest message, in bytes.
const MaxMessage = 1 << 20

// CheckMessage refuses a message that no run would take.
func (c Control) CheckMessage() error {
	switch {
	case strings.TrimSpace(c.Text) == "":
		return fault.Errorf(fault.InvalidInput, "the message is empty")
	case len(c.Text) > MaxMessage:
		return fault.Errorf(fault.InvalidInput, "the message is longer than %d MB", MaxMessage>>20).
			WithHint("put it in a file, and tell the agent to read that")
	case !utf8.ValidString(c.Text):
		return fault.Errorf(fault.InvalidInput, "the message is not UTF-8 text")
	case c.When != Next && c.When != Now && c.When != After:
		return fault.Errorf(fault.InvalidInput, "when is %q, but must be now or after, or be left out", c.When)
	case c.PromptID != "" && uuid.Validate(c.PromptID) != nil:
		return fault.Errorf(fault.InvalidInput, "prompt_id %q is not a UUID", c.PromptID)
	}
	return nil
}

// ControlType says what a Control asks for.
type ControlType string

// The controls.
const (
	Begin ControlType = "begin" // let the prompt go
	Stop  ControlType = "stop"
	Send  ControlType = "message"
)

// The environment variables with which a caller of perclst-spawn says more than a request can.
// A replacement ignores them, where it would refuse an unknown key.
const (
	ControlVariable = "PERCLST_CONTROL" // asks for the event Listening
	InboxVariable   = "PERCLST_INBOX"   // the id of the run, in whose inbox the answers to its questions arrive
)
