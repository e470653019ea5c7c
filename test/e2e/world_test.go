// Package e2e runs the built binaries with the real Claude Code against the scripted model.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/proc"
	"perclst/test/model"
)

// patience only ends a test that hangs; nothing is timed.
const patience = 90 * time.Second

var (
	repo, binDir, claudeDir string
	claudeVersion           = cmp.Or(os.Getenv("CLAUDE_VERSION"), claude.TestedVersion)
)

func TestMain(m *testing.M) {
	repo, _ = filepath.Abs("../..")
	claudeDir = filepath.Join(repo, ".tools", "claude-"+claudeVersion, "node_modules", ".bin")
	scratch := os.TempDir()
	if os.Getenv("FOLDING_DISK") != "" {
		scratch = "/tmp" // programs are slow to build and to start on that disk
	}
	var err error
	if _, err = os.Stat(filepath.Join(claudeDir, "claude")); err == nil {
		binDir, err = os.MkdirTemp(scratch, "perclst-bin-")
	}
	if err == nil {
		binDir = disk.Real(binDir)
		build := exec.Command("go", "build", "-o", binDir, "./cmd/...")
		build.Dir, build.Env, build.Stderr = repo, append(os.Environ(), "CGO_ENABLED=0", "TMPDIR="+scratch), os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "run these tests with `make test`, which installs Claude Code:", err)
		os.Exit(1)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// world is one user's machine: a scratch home, a project and a model.
type world struct {
	*testing.T
	root, home, dir string
	env             []string
	model           *model.Server
}

// newWorld also makes the test parallel.
func newWorld(t *testing.T) *world {
	t.Parallel()
	return anotherWorld(t)
}

func anotherWorld(t *testing.T) *world {
	root := disk.Real(t.TempDir())
	w := &world{T: t, root: root, home: root + "/home", dir: root + "/project", model: new(model.Server)}
	server := httptest.NewServer(w.model)
	t.Cleanup(func() {
		for _, pid := range w.processes() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		server.CloseClientConnections()
		server.Close()
	})
	for _, dir := range []string{w.home, w.dir, root + "/bin", root + "/tmp"} {
		w.must(os.MkdirAll(dir, 0o755))
	}
	w.env = append(model.Env(server.URL, w.home,
		strings.Join([]string{root + "/bin", binDir, claudeDir, os.Getenv("PATH")}, ":")), "TMPDIR="+root+"/tmp")
	return w
}

// in returns the same world from another directory, which it creates.
func (w *world) in(dir string) *world {
	moved := *w
	moved.dir = w.path(dir)
	w.must(os.MkdirAll(moved.dir, 0o755))
	return &moved
}

// with returns the same world with more environment.
func (w *world) with(env ...string) *world {
	changed := *w
	changed.env = slices.Concat(w.env, env)
	return &changed
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// path resolves a name in the project, or with ~/ in the home.
func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

func (w *world) write(name, content string) string {
	w.Helper()
	path := w.path(name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

// script installs a shell script first on PATH. A child writes it: a file that this
// process had open while another test forked could not be executed.
func (w *world) script(name, body string) {
	w.Helper()
	w.feed("#!/bin/sh\n"+body+"\n", "sh", "-c", `cat >"$0" && chmod +x "$0"`, w.root+"/bin/"+name).ok()
}

func (w *world) read(name string) string {
	w.Helper()
	content, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(content)
}

func (w *world) exists(name string) bool { return disk.Exists(w.path(name)) }

func (w *world) gitInit() {
	w.write("~/.gitconfig", "[user]\nname=Test\nemail=test@example.invalid\n[init]\ndefaultBranch=main\n")
	w.sh("git init -q . && git add -A && git commit -q --allow-empty -m first").ok()
}

// command has no controlling terminal, whatever the tests run in.
func (w *world) command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	w.Cleanup(cancel)
	if disk.Exists(filepath.Join(binDir, name)) {
		name = filepath.Join(binDir, name)
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.dir, w.env, 5*time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// job is a command that has been started.
type job struct {
	w              *world
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func (w *world) begin(stdin, name string, args ...string) *job {
	w.Helper()
	j := &job{w: w, cmd: w.command(name, args...)}
	j.cmd.Stdin, j.cmd.Stdout, j.cmd.Stderr = strings.NewReader(stdin), &j.stdout, &j.stderr
	w.must(j.cmd.Start())
	return j
}

func (j *job) wait() outcome {
	_ = j.cmd.Wait()
	return outcome{j.w, fmt.Sprintf("%.200q", j.cmd.Args), j.stdout.String(), j.stderr.String(),
		j.cmd.ProcessState.ExitCode()}
}

func (w *world) feed(stdin, name string, args ...string) outcome {
	w.Helper()
	return w.begin(stdin, name, args...).wait()
}

func (w *world) perclst(args ...string) outcome { return w.feed("", "perclst", args...) }

func (w *world) sh(script string) outcome { return w.feed("", "sh", "-c", script) }

// record returns what resolve prints.
func (w *world) record(session string) gjson.Result {
	w.Helper()
	return w.perclst("resolve", session).ok().json()
}

func (w *world) lastRequest() model.Request {
	w.Helper()
	requests := w.model.Requests()
	if len(requests) == 0 {
		w.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience/2 {
			w.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (w *world) awaitFile(name string) {
	w.Helper()
	w.eventually(name+" exists", func() bool { return w.exists(name) })
}

// processes lists all that runs with this world's home.
func (w *world) processes() []int { return proc.Carrying("HOME=" + w.home + "\x00") }

func (w *world) awaitNoProcess() {
	w.Helper()
	w.eventually("no process is left", func() bool { return len(w.processes()) == 0 })
}

func (w *world) equal(got, want any) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Fatalf("got  %T %.3000s\nwant %T %.3000s", got, fmt.Sprint(got), want, fmt.Sprint(want))
	}
}

func (w *world) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Fatalf("%.200q is missing from:\n%s", part, text[max(0, len(text)-2000):])
		}
	}
}

func (w *world) lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			w.Fatalf("%.200q should not be in:\n%.2000s", part, text[max(0, at-500):])
		}
	}
}

// outcome is how a command ended.
type outcome struct {
	w                       *world
	command, stdout, stderr string
	exit                    int
}

func (o outcome) exits(exit int) outcome {
	o.w.Helper()
	if o.exit != exit {
		o.w.Fatalf("%s: exit %d, want %d\nstdout: %.3000s\nstderr: %.3000s", o.command, o.exit, exit,
			o.stdout, o.stderr)
	}
	return o
}

func (o outcome) ok() outcome {
	o.w.Helper()
	return o.exits(0)
}

// fails checks the exit code, and the JSON error that ends stderr.
func (o outcome) fails(exit int, code string, mentions ...string) outcome {
	o.w.Helper()
	failure := o.exits(exit).failure()
	o.w.equal(failure.Get("[status,code,exit_code]").Raw, fmt.Sprintf(`["error",%q,%d]`, code, exit))
	o.w.contains(failure.Get("error").Str+"\n"+failure.Get("hint").Str, mentions...)
	return o
}

func (o outcome) failure() gjson.Result {
	o.w.Helper()
	lines := o.w.jsonLines(o.stderr)
	if len(lines) == 0 {
		o.w.Fatalf("%s: nothing on stderr", o.command)
	}
	return lines[len(lines)-1]
}

func (o outcome) json() gjson.Result {
	o.w.Helper()
	if !json.Valid([]byte(o.stdout)) {
		o.w.Fatalf("%s: stdout is not one JSON value: %.2000s", o.command, o.stdout)
	}
	return gjson.Parse(o.stdout)
}

// events returns stdout's JSON lines as one array.
func (o outcome) events() gjson.Result {
	o.w.Helper()
	o.w.jsonLines(o.stdout)
	return gjson.Parse("[" + strings.ReplaceAll(o.line(), "\n", ",") + "]")
}

func (o outcome) line() string { return strings.TrimSuffix(o.stdout, "\n") }

func (w *world) jsonLines(text string) (lines []gjson.Result) {
	w.Helper()
	for line := range strings.Lines(text) {
		if !json.Valid([]byte(line)) {
			w.Fatalf("not a line of JSON: %.500q", line)
		}
		lines = append(lines, gjson.Parse(line))
	}
	return lines
}

func toJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// call makes a tool call from keys and values in turn.
func call(tool string, pairs ...any) model.Call {
	fields := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i].(string)] = pairs[i+1]
	}
	return model.Call{Name: tool, Input: json.RawMessage(toJSON(fields))}
}

func calls(all ...model.Call) model.Step { return model.Step{Calls: all} }
func say(text string) model.Step         { return model.Step{Text: text} }
func bash(command string) model.Step     { return calls(call("Bash", "command", command)) }
func readCall(path string) model.Call    { return call("Read", "file_path", path) }
func writeCall(path, content string) model.Call {
	return call("Write", "file_path", path, "content", content)
}

func subagent(prompt string, background bool) model.Step {
	return calls(call("Agent", "description", "help", "prompt", prompt, "run_in_background", background))
}
