package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/run"
	"perclst/lib/session"
)

// watching holds the locks and writes the logs of its runs itself: 50 claudes would need 8 GB.
func watching(b *bench) {
	dir := home.Dir(filepath.Join(b.home, ".perclst"))
	settings := &config.Config{Home: dir, SessionsDir: dir.Sessions(), LogsDir: dir.Logs()}
	store := session.Open(settings, &fault.Log{Out: os.Stderr})
	ids := b.generateRecords(10_000)
	for _, id := range ids {
		b.write(filepath.Join("../.perclst/locks", id+".run"), "") // every run leaves one
	}
	for _, id := range ids[:50] {
		defer must(disk.Acquire(store.ClaimPath(id))).Release()
		must(store.Update(id, func(r *session.Record) { r.Metadata.Status = event.Active }))
		log := run.LogOf(store, id)
		check(log.Begin())
		logCalls(log, 100)
	}
	b.sh(`test "$(perclst ps --jq length)" = 50`)
	const size = ", 50 runs of 100 tool calls among 10000 sessions"
	b.versus("ps"+size, cmd("perclst ps"), cmd("perclst list").named("perclst list"), 1)

	const idle = 10 * time.Second
	share := float64(b.watchCPU(time.Second+idle)-b.watchCPU(time.Second)) / float64(idle)
	fmt.Printf("| ps --watch, idle%s | %.2f%% of a core | | | | | | 2%%: %s |\n",
		size, 100*share, verdict(share < 0.02))
}

func logCalls(log *run.Log, count int) {
	for i := range count {
		id, input := fmt.Sprint("toolu_", i), json.RawMessage(`{"command":"go test ./..."}`)
		log.Add(event.Event{Type: event.Text, Text: strings.Repeat("I will run the tests again. ", 5)})
		log.Add(event.Event{Type: event.ToolUse, ToolUseID: id, ToolName: "Bash", Input: input})
		log.Add(event.Event{Type: event.Cost, CostUSD: float64(i) / 100, ContextTokens: 1000 * i})
		log.Add(event.Event{Type: event.ToolResult, ToolUseID: id, Content: strings.Repeat("ok  a/package 0.1s\n", 50)})
	}
}

// watchCPU returns the processor time that the board takes if it is left open for so long.
func (b *bench) watchCPU(open time.Duration) time.Duration {
	board := exec.Command("sh", "-c", "exec perclst ps --watch")
	board.Dir = b.dir
	board.Env = slices.Concat(b.env, []string{"TERM=xterm-256color"})
	terminal := must(pty.StartWithSize(board, &pty.Winsize{Rows: 40, Cols: 120}))
	defer terminal.Close()
	go func() { _, _ = io.Copy(io.Discard, terminal) }() // it fails when the board ends
	time.Sleep(open)
	must(terminal.WriteString("q"))
	check(board.Wait())
	return board.ProcessState.UserTime() + board.ProcessState.SystemTime()
}
