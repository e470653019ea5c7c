package transcript

import "sync"

// Sum counts several sessions as one. It changes their Counts, which are of no use afterwards.
// The cost is unknown if a part of it might be counted twice.
func Sum(sessions []*Counts) *Stats {
	var merging sync.WaitGroup
	merging.Go(func() {
		replies := lists(sessions, func(c *Counts) *[]apiCall { return &c.replies })
		dropRepeats(new(idList), replies, func(kept, repeat *apiCall) {
			unpriced := kept.unpriced && repeat.unpriced
			if repeat.usage.Own.Output >= kept.usage.Own.Output { // a fork may have been made in mid-reply
				*kept = *repeat
			}
			kept.unpriced = unpriced
		})
	})
	var seen idList
	dropRepeats(&seen, lists(sessions, func(c *Counts) *[]toolCall { return &c.calls }), nil)
	dropRepeats(&seen, lists(sessions, func(c *Counts) *[]toolResult { return &c.results }), nil)
	dropRepeats(&seen, lists(sessions, func(c *Counts) *[]incident { return &c.events }), nil)
	merging.Wait()
	var sum overall
	for _, c := range sessions {
		if c.last > sum.last {
			sum.context = c.context
		}
		sum.widenSpan(c.first, c.last)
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
	return statsOf(sum, sessions...)
}

func lists[T any](sessions []*Counts, list func(*Counts) *[]T) []*[]T {
	all := make([]*[]T, len(sessions))
	for i, c := range sessions {
		all[i] = list(c)
	}
	return all
}
