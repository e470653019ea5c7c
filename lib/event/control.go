package event

// Control is an order to a run that has started: a line on the stdin of perclst-spawn, or a letter in a run's inbox.
type Control struct {
	Type ControlType `json:"type"`
}

// ControlType says what a Control asks for.
type ControlType string

// The controls.
const (
	Begin ControlType = "begin" // let the prompt go
	Stop  ControlType = "stop"
)

// The environment variables with which a caller of perclst-spawn says more than a request can.
// A replacement ignores them, where it would refuse an unknown key.
const (
	ControlVariable = "PERCLST_CONTROL" // asks for the event Listening
	InboxVariable   = "PERCLST_INBOX"   // the id of the run, in whose inbox the answers to its questions arrive
)
