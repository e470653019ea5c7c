package engine

import (
	"sync"

	"perclst/lib/config"
)

// budget is the money that all of a run's tasks share, counted from when the run was opened.
type budget struct {
	limit config.Dollars // there is none unless it is positive

	mu    sync.Mutex
	spent config.Dollars
}

func (b *budget) spend(usd float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent += config.Dollars(usd)
}

func (b *budget) left() (left config.Dollars, limited bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.limit - b.spent, b.limit > 0
}

// newMeter returns a function to tell what one attempt has cost so far. It stops the run when the budget is gone.
func (r *Runner) newMeter() func(totalUSD float64) {
	charged := 0.0
	return func(totalUSD float64) {
		if totalUSD <= charged {
			return
		}
		r.budget.spend(totalUSD - charged)
		charged = totalUSD
		if left, limited := r.budget.left(); limited && left <= 0 {
			r.stop(config.Reached("max_cost", r.budget.limit))
		}
	}
}

// limitsFor completes an agent's own limits. The run's cost and timeout cover all tasks together,
// and its other limits apply to each agent.
func (r *Runner) limitsFor(own config.Limits) config.Limits {
	const off = -1
	limits := own.Over(config.Limits{MaxCost: off, Timeout: off}).Over(r.options.Limits)
	left, limited := r.budget.left()
	if limited && left > 0 && (limits.MaxCost < 0 || left < limits.MaxCost) {
		limits.MaxCost = left
	}
	return limits
}
