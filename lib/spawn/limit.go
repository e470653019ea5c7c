package spawn

import (
	"time"

	"perclst/lib/config"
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
