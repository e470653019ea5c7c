package spawn

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/transcript"
)

const sessionID = "11111111-1111-4111-8111-111111111111"

// peer stands in for one claude process, and speaks its protocol. It exits at the end of its input.
type peer struct {
	options claude.Options
	out     *io.PipeWriter
	exited  chan struct{}
	exit    func()

	mu    sync.Mutex
	heard []gjson.Result
}

func (p *peer) Exited() <-chan struct{} { return p.exited }
func (p *peer) ExitError() error        { return nil }
func (p *peer) Stderr() string          { return "" }
func (p *peer) Terminate()              { p.exit() }
func (p *peer) End()                    { p.exit() }

func (p *peer) listen(in io.Reader) {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		p.mu.Lock()
		p.heard = append(p.heard, gjson.Parse(lines.Text()))
		p.mu.Unlock()
	}
	p.exit()
}

// got returns the value at path in each line that the peer was sent.
func (p *peer) got(path string) []string {
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	var values []string
	for _, line := range p.heard {
		if value := line.Get(path); value.Exists() {
			values = append(values, value.String())
		}
	}
	return values
}

func (p *peer) say(format string, args ...any) {
	fmt.Fprintf(p.out, format+"\n", args...)
	synctest.Wait()
}

func (p *peer) system(fields string) { p.say(`{"type":"system","subtype":%s}`, fields) }

func (p *peer) beginTurn() {
	p.system(`"session_state_changed","state":"running"`)
	p.system(fmt.Sprintf(`"init","session_id":%q,"claude_code_version":%q`, sessionID, claude.TestedVersion))
}

func (p *peer) endTurn(fields string) {
	p.say(`{"type":"result","subtype":"success",%s}`, fields)
	p.system(`"session_state_changed","state":"idle"`)
}

// answer saves the prompts in the transcript, and ends the turn well.
func (p *peer) answer(t *testing.T, text string) {
	path := transcript.PathFor(sessionID, p.options.Dir)
	var records []byte
	for _, id := range p.got("uuid") {
		records = fmt.Appendf(records, `{"type":"user","uuid":%q}`+"\n", id)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, records, 0o600); err != nil {
		t.Fatal(err)
	}
	p.endTurn(fmt.Sprintf(`"terminal_reason":"completed","result":%q`, text))
}

// caller is the other side of perclst-spawn.
type caller struct {
	stdin *io.PipeWriter
	peers chan *peer
	done  chan error

	mu     sync.Mutex
	events []event.Event
	result event.Result
}

func (c *caller) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if gjson.GetBytes(line, "type").Str == "result" {
		return len(line), json.Unmarshal(line, &c.result)
	}
	c.events = append(c.events, event.Event{})
	return len(line), json.Unmarshal(line, &c.events[len(c.events)-1])
}

func (c *caller) startPeer(options claude.Options) (*claude.Process, error) {
	theirInput, stdin := io.Pipe()
	stdout, out := io.Pipe()
	p := &peer{options: options, out: out, exited: make(chan struct{})}
	p.exit = sync.OnceFunc(func() {
		close(p.exited)
		out.Close()
	})
	go p.listen(theirInput)
	c.peers <- p
	return claude.Attach(p, stdin, stdout), nil
}

// submit sends a request, and leaves the input open.
func submit(t *testing.T, request Request) *caller {
	in, stdin := io.Pipe()
	t.Cleanup(func() { stdin.Close() })
	c := &caller{stdin: stdin, peers: make(chan *peer, 1), done: make(chan error, 1)}
	s := surroundings{startClaude: c.startPeer, announces: true, inboxID: "run"}
	s.interruptible = func() (context.Context, context.CancelCauseFunc) { return context.WithCancelCause(t.Context()) }
	go func() { c.done <- s.serve(in, c, &fault.Log{Out: io.Discard}) }()
	request.Prompt = "work"
	request.ClaudeCommand = "/bin/sh" // it must exist, and is never run
	request.NoSkills = true
	if err := jsonline.Write(stdin, request); err != nil {
		t.Fatal(err)
	}
	return c
}

// working returns a run whose first turn has begun.
func working(t *testing.T, request Request) (*caller, *peer) {
	c := submit(t, request)
	c.send(`{"type":"begin"}`)
	p := <-c.peers
	p.beginTurn()
	return c, p
}

func (c *caller) send(line string) {
	fmt.Fprintln(c.stdin, line)
	synctest.Wait()
}

func (c *caller) saw(kind event.Type) []event.Event {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.events), func(e event.Event) bool { return e.Type != kind })
}

// ends waits for the result. An empty code stands for success.
func (c *caller) ends(t *testing.T, code fault.Code) event.Result {
	t.Helper()
	err := <-c.done
	if code == "" && err != nil || code != "" && !fault.Is(err, code) {
		t.Fatalf("ended with %v, want %q", err, code)
	}
	same(t, c.result.Status, event.StatusOf(err))
	return c.result
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// bubble runs a test on a fake clock, with homes of its own.
func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
		t.Setenv("PERCLST_HOME", t.TempDir())
		synctest.Test(t, test)
	})
}
