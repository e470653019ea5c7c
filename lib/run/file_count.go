package run

import (
	"context"
	"sync"
	"time"

	"perclst/lib/event"
	"perclst/lib/snapshot"
)

// countDelay spares a short run the counting, and lets one count cover several tool calls.
const countDelay = time.Second

// countRest times the length of a count passes before the next, so that a large work tree is not read all the time.
const countRest = 20

// fileCount tells a run's log how many files the run has changed, by whatever means, for ps to show.
type fileCount struct {
	log     *Log
	changed map[string]bool // over all turns
	due     chan struct{}
}

func newFileCount(log *Log) *fileCount {
	return &fileCount{log: log, changed: map[string]bool{}, due: make(chan struct{}, 1)}
}

// request asks for a count, and does not wait for it.
func (c *fileCount) request() {
	select {
	case c.due <- struct{}{}:
	default:
	}
}

// follow serves the requests from one turn's snapshot, until stop.
func (c *fileCount) follow(ctx context.Context, turn *snapshot.Recorder) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var counting sync.WaitGroup
	counting.Go(func() {
		for rest := countDelay; c.awaitRequest(ctx, rest); {
			began := time.Now()
			c.count(ctx, turn)
			rest = max(countDelay, countRest*time.Since(began))
		}
	})
	return func() {
		cancel()
		counting.Wait()
	}
}

func (c *fileCount) awaitRequest(ctx context.Context, rest time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-c.due:
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(rest):
		return true
	}
}

func (c *fileCount) count(ctx context.Context, turn *snapshot.Recorder) {
	paths, _ := turn.Peek(ctx) // the snapshot at the end of the turn warns of what is wrong
	before := len(c.changed)
	for _, path := range paths {
		c.changed[path] = true
	}
	if len(c.changed) > before {
		c.log.Add(event.Event{Type: event.Files, FileCount: len(c.changed)})
	}
}
