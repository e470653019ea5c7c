package inbox

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"perclst/lib/event"
)

func TestOrdersReachOnlyTheRunThatListens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box := Box(t.TempDir())
		stale := box.Send(event.Control{Type: "stale"})
		var got []event.ControlType
		stop, err := box.Listen(func(order event.Control) { got = append(got, order.Type) })
		if err := errors.Join(stale, err); err != nil || !box.HasListener() {
			t.Fatal("not listening:", err)
		}
		want := []event.ControlType{event.Stop, event.Begin}
		for _, kind := range want {
			if err := box.Send(event.Control{Type: kind}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Second)
		stop()
		if !slices.Equal(got, want) || box.HasListener() {
			t.Errorf("got %v, listening %v", got, box.HasListener())
		}
	})
}
