package claude

import "strings"

// Answer follows a turn's replies to put its answer together. When a reply hits the output cap,
// claude has the model go on in another, and the Result holds only the last of them.
type Answer struct {
	// Unannounced is for versions that go on without a message in between.
	Unannounced bool

	earlier   string // the parts before the current reply
	current   string
	replyID   string
	continued bool // the next reply goes on from the current one
}

// Note takes in a message of the turn.
func (a *Answer) Note(message Message) {
	switch m := message.(type) {
	case Reply:
		if m.Parent == "" && !m.Synthetic {
			a.add(m)
		}
	case Nudge:
		a.continued = strings.HasPrefix(m.Text, "Output token limit hit")
	case Retry:
		a.continued = a.continued && !a.Unannounced
	}
}

func (a *Answer) add(reply Reply) {
	if reply.ID != a.replyID {
		a.earlier += a.current
		if !a.continued {
			a.earlier = ""
		}
		a.replyID = reply.ID
		a.current = ""
		a.continued = a.Unannounced
	}
	for _, block := range reply.Blocks {
		switch block.Type {
		case "text":
			a.current += block.Text
		case "tool_use": // what leads up to a call is no answer
			a.earlier = ""
			a.current = ""
		}
	}
}

// Whole returns the answer of the turn that result ends.
func (a *Answer) Whole(result Result) string {
	if a.earlier == "" && result.Text != "" {
		return result.Text
	}
	return a.earlier + a.current
}
