// Package batch spreads work over the processors without disturbing its order.
package batch

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Ordered calls work on several items at once, and use on the results one at a
// time, in the items' order. It holds only a few results, and stops at the first error.
func Ordered[In, Out any](items []In, work func(In) (Out, error), use func(In, Out) error) error {
	type outcome struct {
		value Out
		err   error
	}
	workers := min(runtime.GOMAXPROCS(0), len(items))
	slots := make([]chan outcome, 8*workers)
	room := make(chan struct{}, len(slots))
	for i := range slots {
		slots[i] = make(chan outcome, 1)
		room <- struct{}{}
	}
	var next atomic.Int64
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for range room {
				i := int(next.Add(1)) - 1
				if i >= len(items) {
					return
				}
				value, err := work(items[i])
				slots[i%len(slots)] <- outcome{value, err}
			}
		})
	}
	defer running.Wait()
	defer close(room)
	for i, item := range items {
		done := <-slots[i%len(slots)]
		if done.err == nil {
			done.err = use(item, done.value)
		}
		if done.err != nil {
			next.Store(int64(len(items)))
			return done.err
		}
		room <- struct{}{}
	}
	return nil
}
