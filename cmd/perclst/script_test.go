package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"perclst/lib/fault"
	"perclst/lib/transcript"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "perclst-procedures" { // the link that dispatch.txtar makes
		main()
	}
	testscript.Main(m, map[string]func(){
		"perclst": main,
		// These cases end before an agent starts. Those that run one are in test/e2e.
		"perclst-spawn": func() { panic("a script started an agent") },
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"fails": fails, "session": store},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			return nil
		},
	})
}

// fails is "fails EXIT CODE ARG…". It runs perclst, and checks the exit and the JSON error that ends stderr.
func fails(ts *testscript.TestScript, _ bool, args []string) {
	exit, err := strconv.Atoi(args[0])
	ts.Check(err)
	ended, failed := errors.AsType[*exec.ExitError](ts.Exec("perclst", args[2:]...))
	if !failed || ended.ExitCode() != exit {
		ts.Fatalf("ended with %v, want exit %d", ended, exit)
	}
	lines := strings.Split(strings.TrimSpace(ts.ReadFile("stderr")), "\n")
	var failure fault.Error
	ts.Check(json.Unmarshal([]byte(lines[len(lines)-1]), &failure))
	if failure.Code != fault.Code(args[1]) || failure.Exit != exit {
		ts.Fatalf("logged %s with exit %d, want %s", failure.Code, failure.Exit, args[1])
	}
}

// store is "session DIGIT NAME CREATED [LABEL…]". It stores a session of the current directory,
// whose id starts with eight times DIGIT, and whose one prompt is "hello from NAME". The NAME - is none.
func store(ts *testscript.TestScript, _ bool, args []string) {
	id := strings.Repeat(args[0], 8) + "-0000-4000-8000-000000000000"
	name, created := strings.TrimPrefix(args[1], "-"), args[2]
	if created == "now" {
		created = time.Now().Format(time.RFC3339)
	}
	write := func(path string, value map[string]any) {
		encoded, err := json.Marshal(value)
		ts.Check(err)
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		ts.Check(os.WriteFile(path, append(encoded, '\n'), 0o600))
	}
	dir, home := ts.MkAbs("."), filepath.Join(ts.Getenv("HOME"), ".perclst")
	write(filepath.Join(home, "sessions", id+".json"), map[string]any{
		"id": id, "claude_session_id": id, "name": name, "created_at": created, "updated_at": created,
		"working_dir": dir, "metadata": map[string]any{"status": "completed", "labels": args[3:]},
	})
	write(filepath.Join(home, "transcripts", id, id+transcript.Extension), map[string]any{
		"type": "user", "uuid": id, "parentUuid": nil, "sessionId": id, "cwd": dir, "timestamp": created,
		"message": map[string]any{"role": "user", "content": "hello from " + name},
	})
}
