package session

import (
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newStore returns an empty store, and a folder with the repository main and its worktrees left and right.
func newStore(t *testing.T) (s *Store, root string) {
	root = disk.Real(t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", root+"/claude")
	for _, tree := range []string{"left", "right"} {
		private := root + "/main/.git/worktrees/" + tree
		must(t, disk.WriteFile(private+"/gitdir", []byte(root+"/"+tree+"/.git")))
		must(t, disk.WriteFile(root+"/"+tree+"/.git", []byte("gitdir: "+private)))
	}
	dir := home.Dir(root + "/home")
	c := &config.Config{Home: dir, SessionsDir: dir.Sessions(), LogsDir: dir.Logs()}
	return Open(c, &fault.Log{Out: io.Discard}), root
}

func named(name, checkout string) *Record {
	r := New(checkout, checkout)
	r.Name = name
	r.Metadata.Status = event.Completed
	return r
}

func TestANameResolvesToTheNearestSession(t *testing.T) {
	s, root := newStore(t)
	for _, place := range []string{"both:left", "both:right", "both:other", "one:left", "one:other", "far:other"} {
		name, checkout, _ := strings.Cut(place, ":")
		must(t, s.CreateForTask(named(name, root+"/"+checkout)))
	}
	for _, c := range []struct{ name, from, want string }{
		{"both", "left", "left"}, {"both", "right", "right"}, {"both", "other", "other"}, {"both", "main", ""},
		{"one", "main", "left"}, {"one", "right", "left"}, {"one", "outside", ""}, {"far", "main", "other"},
	} {
		r, err := s.Resolve(c.name, root+"/"+c.from)
		switch {
		case c.want == "" && fault.Is(err, fault.AmbiguousSession):
		case err != nil || r.Workspace != root+"/"+c.want:
			t.Errorf("%+v: got %+v, %v", c, r, err)
		}
	}
}

func TestTheProjectOwnsNewNames(t *testing.T) {
	s, root := newStore(t)
	must(t, s.Create(named("impl", root+"/left")))
	must(t, s.Create(named("impl", root+"/other")))
	unnamed := named("", root+"/right")
	must(t, s.Create(unnamed))
	_, renaming := s.Update(unnamed.ID, func(r *Record) { r.Name = "impl" })
	must(t, s.Delete(unnamed, false))
	_, restoring := s.Restore(unnamed, "impl")
	for what, err := range map[string]error{
		"create": s.Create(named("impl", root+"/main")), "task": s.CreateForTask(named("impl", root+"/left")),
		"rename": renaming, "restore": restoring,
	} {
		if !fault.Is(err, fault.NameTaken) {
			t.Errorf("%s: got %v", what, err)
		}
	}
}

func TestAnOlderRecordFindsItsProjectAndKeepsItsFields(t *testing.T) {
	s, root := newStore(t)
	for id, where := range map[string]string{"release": "project", "typescript": "working_dir"} {
		stored := `{"created_at":"2026-01-01T00:00:00Z","future":[1],"` + where + `":"` + root + `/left"}`
		must(t, disk.WriteFile(s.path(id), []byte(stored)))
		_, err := s.Update(id, func(r *Record) { r.Name = id })
		must(t, err)
		r, err := s.Get(id)
		must(t, err)
		if r.Place != (Place{Project: root + "/main", Workspace: root + "/left"}) {
			t.Errorf("%s: got %+v", id, r.Place)
		}
		after, err := os.ReadFile(s.path(id))
		must(t, err)
		if !strings.Contains(string(after), `"future":[1]`) {
			t.Errorf("%s: got %s", id, after)
		}
	}
}

func TestStatusGoesByTheLocks(t *testing.T) {
	s, root := newStore(t)
	r := named("", root)
	r.Metadata.Status = event.Active
	must(t, s.Create(r))
	var seen []event.Status
	look := func() {
		read, err := s.Get(r.ID)
		must(t, err)
		seen = append(seen, read.Metadata.Status)
	}
	run, err := s.Claim(r)
	must(t, err)
	look()
	question, err := disk.Acquire(s.Home.Waiting(r.ClaudeSessionID) + "q")
	must(t, err)
	look()
	question.Release()
	look()
	run.Release()
	look()
	if !slices.Equal(seen, []event.Status{event.Active, event.Waiting, event.Active, event.Interrupted}) {
		t.Errorf("got %q", seen)
	}
}

func TestABadRecordHidesNoOther(t *testing.T) {
	s, root := newStore(t)
	good := named("", root)
	must(t, s.Create(good))
	must(t, disk.WriteFile(s.path("torn"), good.Encode()[:40]))
	must(t, disk.WriteFile(s.path("huge"), make([]byte, maxRecord+1)))
	must(t, syscall.Mkfifo(s.path("pipe"), disk.FileMode))
	records, err := s.Select(nil)
	if err != nil || len(records) != 1 || records[0].ID != good.ID {
		t.Errorf("got %v, %v", records, err)
	}
}

func TestAnUnbalancedRuleHasAWayOut(t *testing.T) {
	s, root := newStore(t)
	r := named("", root)
	r.AllowedTools = []string{"Bash(ls"}
	r.AlwaysAllowed = []string{"Read", "Bash(ls"}
	must(t, s.DropDeadRules(r))
	if r.AllowedTools == nil || len(r.AllowedTools) > 0 || !slices.Equal(r.AlwaysAllowed, []string{"Read"}) {
		t.Errorf("got %#v", r.Settings)
	}
	r.DisallowedTools = []string{"Bash(rm"}
	err := s.DropDeadRules(r)
	if err == nil || !strings.Contains(fault.AsError(err).Hint, s.path(r.ID)) {
		t.Errorf("got %v", err)
	}
}
