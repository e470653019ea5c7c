package run

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"perclst/lib/event"
)

type recordedInput struct{ strings.Builder }

func (r *recordedInput) Close() error {
	r.WriteString("END")
	return nil
}

func TestTheLineStaysOpenOnlyIfItIsHeard(t *testing.T) {
	const begin, stop = `{"type":"begin"}` + "\n", `{"type":"stop"}` + "\n"
	listening := event.Event{Type: event.Listening}
	accepted := event.Event{Type: event.Accepted, Control: event.Begin}
	for want, said := range map[string][]event.Event{
		"request END":              nil,
		"request " + begin + "END": {listening},
		"request " + begin + stop:  {listening, accepted},
	} {
		synctest.Test(t, func(t *testing.T) {
			var stdin recordedInput
			l := newLine(&stdin)
			for _, e := range said {
				l.hear(e)
			}
			ready := make(chan struct{})
			close(ready)
			l.open(t.Context(), []byte("request "), ready)
			l.send(event.Control{Type: event.Stop})
			if stdin.String() != want {
				t.Errorf("got %q, want %q", stdin.String(), want)
			}
		})
	}
}

func TestAnInterruptedLineLetsNoPromptGo(t *testing.T) {
	var stdin recordedInput
	l := newLine(&stdin)
	l.hear(event.Event{Type: event.Listening})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	l.open(ctx, []byte("request"), ctx.Done())
	if stdin.String() != "request" {
		t.Errorf("got %q", stdin.String())
	}
}
