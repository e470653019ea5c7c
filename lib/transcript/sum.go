package transcript

import (
	"slices"
	"sync"
)

// Sum counts several sessions as one. The cost is unknown if a part of it might be counted twice.
func Sum(sessions []*Counts) *Counts {
	sum := new(Counts)
	var merging sync.WaitGroup
	defer merging.Wait()
	merging.Go(func() {
		sum.replies = distinct(new(idList), gather(sessions, func(c *Counts) []apiCall { return c.replies }), func(kept, repeat apiCall) apiCall {
			if repeat.tokens.Output < kept.tokens.Output { // a fork may have been made in mid-reply
				return kept
			}
			return repeat
		})
	})
	sum.calls = distinct(new(idList), gather(sessions, func(c *Counts) []toolCall { return c.calls }), later)
	merging.Go(func() {
		sum.results = distinct(new(idList), gather(sessions, func(c *Counts) []toolResult { return c.results }), later)
	})
	sum.events = distinct(new(idList), gather(sessions, func(c *Counts) []event { return c.events }), later)
	for _, c := range sessions {
		if c.last > sum.last {
			sum.context = c.context
		}
		sum.span(c.first, c.last)
		sum.inherited = sum.inherited || c.inherited && c.cost != nil
		switch {
		case sum.inherited:
			sum.cost = nil
		case sum.cost == nil:
			sum.cost = c.cost
		case c.cost != nil:
			sum.cost = new(*sum.cost + *c.cost)
		}
	}
	return sum
}

func gather[T any](sessions []*Counts, part func(*Counts) []T) []T {
	parts := make([][]T, len(sessions))
	for i, c := range sessions {
		parts[i] = part(c)
	}
	return slices.Concat(parts...)
}
