package spawn

import (
	"time"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/event"
)

// checkSize is called when tools have answered: the agent means to go on, and no call is cut in half.
func (a *attempt) checkSize(parent string) {
	if a.tally.hasOpenCall(parent) {
		return
	}
	limits, result := a.request.Limits, &a.tally.result
	switch {
	case limits.MaxMessages > 0 && result.MessageCount+a.tally.subagentMessages >= limits.MaxMessages:
		a.stop(config.Reached("max_messages", limits.MaxMessages))
	case limits.MaxContextTokens > 0 && result.Usage.ContextTokens > limits.MaxContextTokens:
		a.stop(config.Reached("max_context_tokens", limits.MaxContextTokens))
	}
}

// askCost is for a caller that shares one budget between runs. Claude enforces this run's own.
func (a *attempt) askCost() {
	if a.request.Limits.MaxCost > 0 {
		a.claude.AskCost()
	}
}

// reportCost takes the first report, from before the prompt, as what earlier runs spent.
func (a *attempt) reportCost(m claude.Cost) {
	if a.costBefore == nil {
		a.costBefore = &m.TotalUSD
	} else if spent := m.TotalUSD - *a.costBefore; spent > 0 {
		a.emit(event.Event{Type: event.Cost, CostUSD: a.tally.earlier.CostUSD + spent})
	}
}

// restartIdleClock also stops the clock while a person is being asked.
func (a *attempt) restartIdleClock() {
	if limit := a.request.Limits.IdleTimeout; limit > 0 && a.permissions.cancel == nil && !a.closing {
		a.idle.Reset(time.Duration(limit))
	} else {
		a.idle.Stop()
	}
}

func stoppedTimer() *time.Timer {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return timer
}
