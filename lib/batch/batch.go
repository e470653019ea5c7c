// Package batch spreads work over the processors without disturbing its order.
package batch

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Line is an assembly line: items are taken one at a time, worked on several
// at once, and used one at a time in the order in which they were taken.
type Line[T any] struct {
	Workers int // the caller is one of them
	Room    int // for items that have been taken and not used

	Take func() (item T, last bool)
	Work func(T)
	Use  func(T) error

	taking sync.Mutex
	next   *place[T]
	room   chan struct{}
	ended  atomic.Bool
	err    error // belongs to whoever is using an item
}

// place holds an item in the line. The item can be used once two things have happened: it has been worked on,
// and the item before it has been used. Whoever does the later one uses it, so that no worker waits for another.
type place[T any] struct {
	item  T
	ready atomic.Int32 // how many of the two have happened
	next  *place[T]
}

// Run goes on to the last item or the first error. Call it once.
func (l *Line[T]) Run() error {
	l.room = make(chan struct{}, l.Room)
	l.next = new(place[T])
	l.next.ready.Add(1) // no item comes before the first
	first := l.take()
	var helpers sync.WaitGroup
	for i := 1; i < l.Workers && !l.ended.Load(); i++ {
		helpers.Go(func() { l.work(l.take()) })
	}
	l.work(first)
	helpers.Wait()
	return l.err
}

func (l *Line[T]) work(p *place[T]) {
	for ; p != nil; p = l.take() {
		l.Work(p.item)
		l.advance(p)
	}
}

// advance notes that the item at p has been worked on, and uses each item that this makes ready.
func (l *Line[T]) advance(p *place[T]) {
	for ; p.ready.Add(1) == 2; p = p.next {
		if l.err == nil {
			l.err = l.Use(p.item)
		}
		if l.err != nil {
			l.ended.Store(true)
		}
		<-l.room
	}
}

// take waits for room, and returns the next item in its place, or nil after the end.
func (l *Line[T]) take() *place[T] {
	l.taking.Lock()
	defer l.taking.Unlock()
	l.room <- struct{}{}
	if l.ended.Load() {
		<-l.room
		return nil
	}
	item, last := l.Take()
	if last {
		l.ended.Store(true)
	}
	p := l.next
	p.item = item
	p.next = new(place[T])
	l.next = p.next
	return p
}

// Ordered calls work on several items at once, and use on the results one at a
// time, in the items' order. It holds only a few results, and stops at the first error.
func Ordered[In, Out any](items []In, work func(In) (Out, error), use func(In, Out) error) error {
	if len(items) == 0 {
		return nil
	}
	type job struct {
		in  In
		out Out
		err error
	}
	workers := min(runtime.GOMAXPROCS(0), len(items))
	line := Line[*job]{
		Workers: workers, Room: 8 * workers,
		Take: func() (next *job, last bool) {
			next = &job{in: items[0]}
			items = items[1:]
			return next, len(items) == 0
		},
		Work: func(j *job) { j.out, j.err = work(j.in) },
		Use: func(j *job) error {
			if j.err != nil {
				return j.err
			}
			return use(j.in, j.out)
		},
	}
	return line.Run()
}
