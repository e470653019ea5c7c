package parked

import (
	"context"
	"os"
	"testing"
	"testing/synctest"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
)

func TestTheFirstAnswerCounts(t *testing.T) {
	for _, inboxID := range []string{"run", ""} {
		synctest.Test(t, func(t *testing.T) {
			desk := Desk{Home: home.Dir(t.TempDir())}
			answered := make(chan event.Decision)
			go func() {
				decision, err := desk.Ask(t.Context(), Question{InboxID: inboxID}, func(string) {})
				if err != nil {
					t.Error(err)
				}
				answered <- decision
			}()
			synctest.Wait()
			q := desk.List()[0]
			_, err := desk.Relay(t.Context(), q, func(ctx context.Context) (event.Decision, error) {
				if err := desk.Answer(q, event.Decision{Behavior: event.Deny}); err != nil {
					t.Error(err)
				}
				<-ctx.Done() // the slower person's question is withdrawn
				return event.Decision{Behavior: event.Allow}, nil
			})
			if !fault.Is(err, fault.NotFound) {
				t.Errorf("the second answer gave %v", err)
			}
			if got := <-answered; got.Behavior != event.Deny {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestAKilledRunsQuestionIsNotListed(t *testing.T) {
	desk := Desk{Home: home.Dir(t.TempDir())}
	path := desk.questionPath("left")
	if err := os.MkdirAll(desk.Home.Questions(), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(`{"id":"left"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if len(desk.List()) != 0 || !disk.Exists(path) {
		t.Error("List must neither show it nor remove it")
	}
	desk.RemoveAbandoned()
	if disk.Exists(path) {
		t.Error("it was not removed")
	}
}
