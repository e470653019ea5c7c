package sweep

import (
	"io"
	"slices"
	"sync/atomic"
	"testing"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/run"
	"perclst/lib/session"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// envWith returns an Env whose store holds a completed session of each name.
func envWith(t *testing.T, names ...string) (run.Env, map[string]*session.Record) {
	root := disk.Real(t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", root+"/claude")
	dir := home.Dir(root + "/home")
	c := &config.Config{Home: dir, SessionsDir: dir.Sessions(), LogsDir: dir.Logs(), Checkout: root}
	log := &fault.Log{Out: io.Discard}
	env := run.Env{Dir: root, Config: c, Store: session.Open(c, log), Log: log}
	records := map[string]*session.Record{}
	for _, name := range names {
		record := session.New(root, root)
		record.Name = name
		record.Metadata.Status = event.Completed
		must(t, env.Store.Create(record))
		records[name] = record
	}
	return env, records
}

func startRunning(t *testing.T, env run.Env, record *session.Record) {
	claim, err := env.Store.Claim(record)
	must(t, err)
	t.Cleanup(claim.Release)
}

func holds(t *testing.T, store *session.Store, want ...string) {
	t.Helper()
	records, err := store.Select(nil)
	must(t, err)
	var names []string
	for _, record := range records {
		names = append(names, record.Name)
	}
	slices.Sort(names)
	if !slices.Equal(names, want) {
		t.Errorf("the store holds %q, want %q", names, want)
	}
}

func TestNamedRefusesAllIfOneIsUnknownOrRunning(t *testing.T) {
	env, records := envWith(t, "idle", "busy")
	startRunning(t, env, records["busy"])
	if _, err := Named(t.Context(), env, []string{"idle", "nobody"}, false); !fault.Is(err, fault.SessionNotFound) {
		t.Errorf("an unknown session: got %v", err)
	}
	if _, err := Named(t.Context(), env, []string{"idle", "busy"}, false); !fault.Is(err, fault.SessionBusy) {
		t.Errorf("a running session: got %v", err)
	}
}

func TestOnlyAPurgeReachesIntoTheTrash(t *testing.T) {
	env, records := envWith(t, "gone")
	must(t, env.Store.Delete(records["gone"], false))
	if _, err := Named(t.Context(), env, []string{"gone"}, false); !fault.Is(err, fault.SessionNotFound) {
		t.Errorf("without purge: got %v", err)
	}
	selection, err := Named(t.Context(), env, []string{"gone", records["gone"].ID}, true)
	must(t, err)
	deleted, err := selection.Delete(t.Context(), new(atomic.Int64))
	must(t, err)
	if len(deleted) != 1 {
		t.Errorf("a session that was named twice was deleted %d times", len(deleted))
	}
	holds(t, env.Store.Trash())
}

func TestASweepLeavesSessionsThatRunOrBeginToRun(t *testing.T) {
	env, records := envWith(t, "idle", "busy", "late")
	startRunning(t, env, records["busy"])
	selection, err := Matching(t.Context(), env, session.Filter{}, false)
	must(t, err)
	startRunning(t, env, records["late"])
	_, err = selection.Delete(t.Context(), new(atomic.Int64))
	must(t, err)
	holds(t, env.Store, "busy", "late")
	holds(t, env.Store.Trash(), "idle")
}
