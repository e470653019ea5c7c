package run

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"perclst/lib/fault"
	"perclst/lib/spawn"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratchEnv has a home and a project of its own. Jobs can be prepared in it, but not executed.
func scratchEnv(t *testing.T) Env {
	plumbing := t.TempDir()
	for _, name := range []string{"perclst-spawn", "claude"} {
		check(t, os.WriteFile(filepath.Join(plumbing, name), nil, 0o700))
	}
	t.Setenv("PATH", plumbing)
	t.Setenv("PERCLST_EXEC_PATH", plumbing)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PERCLST_HOME", t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	t.Chdir(t.TempDir())
	env, err := OpenEnv(&fault.Log{Out: io.Discard})
	check(t, err)
	return env
}

func startJob(t *testing.T, env Env, o Options) *Job {
	t.Helper()
	o.Prompt = "hi"
	job, err := Start(env, o)
	check(t, err)
	t.Cleanup(job.claim.Release)
	return job
}

func TestOnlyTheUsersOwnListIsKept(t *testing.T) {
	env := scratchEnv(t)
	env.Config.AllowedTools = []string{"Read"}
	glob := spawn.Request{AllowedTools: []string{"Glob"}}
	for name, c := range map[string]struct {
		options    Options
		sent, kept []string
	}{
		"the config's":  {Options{}, []string{"Read"}, nil},
		"a flag's":      {Options{Request: glob}, []string{"Glob"}, []string{"Glob"}},
		"an empty list": {Options{Request: spawn.Request{AllowedTools: []string{}}}, nil, nil},
		"a grant":       {Options{Granted: []string{"Grep"}}, []string{"Read", "Grep"}, nil},
		"a task's":      {Options{Request: glob, RunID: "r"}, []string{"Glob"}, nil},
	} {
		job := startJob(t, env, c.options)
		stored, err := env.Store.Get(job.Record.ID)
		check(t, err)
		if !slices.Equal(job.Request.AllowedTools, c.sent) || !slices.Equal(stored.AllowedTools, c.kept) {
			t.Errorf("%s: sent %q and kept %q", name, job.Request.AllowedTools, stored.AllowedTools)
		}
	}
}

func TestDetachedJobWaitsWhereItWouldAsk(t *testing.T) {
	env := scratchEnv(t)
	for policy, want := range map[string]string{"": "wait", "ask": "wait", "deny": "deny"} {
		job := startJob(t, env, Options{Detached: true, Request: spawn.Request{OnPermission: policy}})
		if job.Request.OnPermission != want {
			t.Errorf("%q became %q", policy, job.Request.OnPermission)
		}
	}
}

func TestPreparedJobHoldsItsSessionAndItsName(t *testing.T) {
	env := scratchEnv(t)
	job := startJob(t, env, Options{Name: "s"})
	again := Options{Name: "s", Request: spawn.Request{Prompt: "again"}}
	if _, err := Resume(env, job.Record, again); !fault.Is(err, fault.SessionBusy) {
		t.Errorf("resume: %v", err)
	}
	if _, err := Start(env, again); !fault.Is(err, fault.NameTaken) {
		t.Errorf("start: %v", err)
	}
	records, err := env.Store.Select(nil)
	if err != nil || len(records) != 1 {
		t.Errorf("there are %d sessions (%v)", len(records), err)
	}
}

func TestPipedInputFollowsOtherData(t *testing.T) {
	env := scratchEnv(t)
	for input, want := range map[string]string{
		"\n":     "diff",
		"line\n": "diff\n\nThis came on standard input:\n```\nline\n```",
	} {
		check(t, os.WriteFile("input", []byte(input), 0o600))
		file, err := os.Open("input")
		check(t, err)
		defer file.Close()
		o := Options{Request: spawn.Request{Data: "diff"}}
		silent, err := env.AddInput(&o, file, false)
		if err != nil || silent != nil || o.Data != want {
			t.Errorf("%q: got %q and %v", input, o.Data, err)
		}
	}
}
