package spawn

import (
	"time"

	"perclst/lib/claude"
	"perclst/lib/event"
)

// costDelay is how long after a reply claude is asked what it has spent. It counts a reply only at its end.
const costDelay = 500 * time.Millisecond

// meter keeps track of what one claude process has spent so far.
type meter struct {
	before   *float64 // what claude's total held of earlier runs
	reported float64
	due      *time.Timer
	asksLeft int
}

// startMeter is called before the prompt. A new conversation starts at nothing, and need not wait for an answer.
func (a *attempt) startMeter() {
	if a.request.Resume || a.hasBudget() {
		a.askCost()
	} else {
		a.meter.before = new(0.0)
	}
}

func (a *attempt) hasBudget() bool { return a.request.Limits.MaxCost > 0 }

// askCost gets the exact figure only for a caller that may share one budget between runs.
func (a *attempt) askCost() {
	if a.hasBudget() {
		a.claude.AskCost()
	} else {
		a.claude.AskRoundedCost()
	}
}

// noteReply has the cost asked for twice, since the first time may come before the reply has ended.
func (m *meter) noteReply() {
	if m.asksLeft == 0 {
		m.due.Reset(costDelay)
	}
	m.asksLeft = 2
}

func (a *attempt) askDueCost() {
	if !a.closing {
		a.askCost()
	}
	a.meter.asksLeft--
	if a.meter.asksLeft > 0 {
		a.meter.due.Reset(costDelay)
	}
}

// reportCost takes a report from before the prompt as what earlier runs spent.
func (a *attempt) reportCost(m claude.Cost) {
	if a.meter.before == nil {
		a.meter.before = &m.TotalUSD
		return
	}
	spent := m.TotalUSD - *a.meter.before
	if spent <= a.meter.reported {
		return
	}
	a.meter.reported = spent
	a.emit(event.Event{
		Type: event.Cost, CostUSD: a.tally.earlier.CostUSD + spent, ContextTokens: a.tally.result.Usage.ContextTokens,
	})
}
