package claude

import (
	"perclst/lib/event"
	"perclst/lib/jsonscan"
)

// CallUsage is what one API call used. The server may run a call in several passes, and lists them as iterations.
type CallUsage struct {
	// Own is what the model that replied used, in all its passes.
	Own event.Tokens
	// Others is the passes that Own leaves out: an advisor's, a compaction's, or that of a model that declined.
	Others []Pass
	// Context is the size of the replying model's last request. Own counts the context once for each pass.
	Context int
}

// Pass is one request that the server made to a model.
type Pass struct {
	Model  string // empty for the model that replied
	Tokens event.Tokens
}

// Total is the tokens of every pass.
func (u CallUsage) Total() event.Tokens {
	total := u.Own
	for _, other := range u.Others {
		total.Add(other.Tokens)
	}
	return total
}

// ContextOf returns the context of the last main pass of the API's usage object.
func ContextOf(usage []byte) int {
	scanner := jsonscan.New(usage)
	return ReadUsage(&scanner).Context
}

// ReadUsage reads the next value as the API's usage object.
func ReadUsage(s *jsonscan.Scanner) CallUsage {
	var usage CallUsage
	iterations := make([]iteration, 0, 4)
	for key := range s.Object() {
		if string(key) != "iterations" {
			readCount(&usage.Own, key, s)
			continue
		}
		for range s.Array() {
			iterations = append(iterations, readIteration(s))
		}
	}
	usage.Context = usage.Own.Context()
	usage.addIterations(iterations)
	return usage
}

type iteration struct {
	tokens event.Tokens
	model  jsonscan.Raw
	isMain bool // it continues the conversation, which an advisor or a compaction does not
}

func readIteration(s *jsonscan.Scanner) iteration {
	it := iteration{isMain: true}
	for key := range s.Object() {
		switch string(key) {
		case "type":
			kind := s.Value().Inner()
			it.isMain = string(kind) == "message" || string(kind) == "fallback_message"
		case "model":
			it.model = s.Value()
		default:
			readCount(&it.tokens, key, s)
		}
	}
	return it
}

// readCount reads the value of a key that is one of the four counts, and leaves any other value unread.
func readCount(t *event.Tokens, key []byte, s *jsonscan.Scanner) {
	switch string(key) {
	case "input_tokens":
		t.Input = s.Value().Int()
	case "output_tokens":
		t.Output = s.Value().Int()
	case "cache_read_input_tokens":
		t.CacheRead = s.Value().Int()
	case "cache_creation_input_tokens":
		t.CacheCreation = s.Value().Int()
	}
}

func (u *CallUsage) addIterations(iterations []iteration) {
	var replier []byte
	for _, it := range iterations {
		if it.isMain && it.tokens.Context() > 0 {
			u.Context = it.tokens.Context()
			replier = it.model.Inner()
		}
	}
	var own event.Tokens
	fellBack := false
	for _, it := range iterations {
		model := it.model.Inner()
		declined := it.isMain && model != nil && replier != nil && string(model) != string(replier)
		if it.isMain && !declined {
			own.Add(it.tokens)
			continue
		}
		fellBack = fellBack || declined
		u.Others = append(u.Others, Pass{Model: it.model.String(), Tokens: it.tokens})
	}
	if fellBack { // only the passes say which model used what
		u.Own = own
	}
}
