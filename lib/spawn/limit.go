package spawn

import (
	"maps"
	"slices"
	"time"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/event"
)

// checkSize is called when tools have answered: the agent means to go on, and no call is cut in half.
func (r *run) checkSize(parent string) {
	limits, result := r.request.Limits, &r.tally.result
	switch {
	case slices.ContainsFunc(slices.Collect(maps.Values(r.tally.calls)), func(c call) bool { return c.parent == parent }):
	case limits.MaxMessages > 0 && result.MessageCount+r.tally.subagentMessages >= limits.MaxMessages:
		r.stop(config.Reached("max_messages", limits.MaxMessages))
	case limits.MaxContextTokens > 0 && result.Usage.ContextTokens > limits.MaxContextTokens:
		r.stop(config.Reached("max_context_tokens", limits.MaxContextTokens))
	}
}

// askCost is for a caller that shares one budget between runs. Claude enforces this run's own.
func (r *run) askCost() {
	if r.request.Limits.MaxCost > 0 {
		r.claude.AskCost()
	}
}

// reportCost takes the first report, from before the prompt, as what earlier runs spent.
func (r *run) reportCost(m claude.Cost) {
	if r.costBefore == nil {
		r.costBefore = &m.TotalUSD
	} else if spent := m.TotalUSD - *r.costBefore; spent > 0 {
		r.emit(event.Event{Type: event.Cost, CostUSD: r.tally.earlier.CostUSD + spent})
	}
}

// restartIdleClock stops it while a person is being asked.
func (r *run) restartIdleClock() {
	if limit := r.request.Limits.IdleTimeout; limit > 0 && r.permissions.cancel == nil && !r.closing {
		r.idle.Reset(time.Duration(limit))
	} else {
		r.idle.Stop()
	}
}

func stoppedTimer() *time.Timer {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return timer
}
