package live

import (
	"fmt"
	"io"
	"testing"
	"time"

	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/run"
	"perclst/lib/session"
)

func TestWatcherFollowsASessionFromRunToRun(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, quiet := home.Dir(t.TempDir()), &fault.Log{Out: io.Discard}
	store := session.Open(&config.Config{Home: dir, SessionsDir: dir.Sessions(), LogsDir: dir.Logs()}, quiet)
	record := session.New(t.TempDir(), t.TempDir())
	record.Metadata.Status = event.Active
	must(store.Create(record))
	watcher := NewWatcher(store, quiet)
	expect := func(want string) {
		t.Helper()
		runs, err := watcher.Look()
		must(err)
		got := ""
		for _, r := range runs {
			got += fmt.Sprintf("%s $%v %s", r.Status, r.CostUSD, r.Activity)
		}
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}

	for range 2 {
		claim, err := store.Claim(record)
		must(err)
		log := run.LogOf(store, record.ID)
		must(log.Begin())
		expect("active $0 starting")
		log.Add(event.Event{Type: event.Cost, CostUSD: 1})
		log.Add(event.Event{Type: event.Retry, Error: "overloaded"})
		expect("active $1 retrying after an API error (overloaded)")
		until := time.Now().Add(time.Hour)
		log.Add(event.Event{Type: event.Wait, Until: until, Error: "usage limit"})
		expect("waiting $1 until " + until.Format("Mon 15:04") + " (usage limit)")
		log.Add(event.Event{Type: event.Init})
		expect("active $1 thinking")
		must(log.End(event.Result{Type: event.Ended, Status: event.Completed, Content: "done", CostUSD: 2}))
		claim.Release()
		expect("completed $2 done")
		expect("completed $2 done")
	}
	watcher = NewWatcher(store, quiet)
	expect("")
}
