package engine

import (
	"perclst/lib/config"
	"perclst/lib/pipeline/spec"
)

// spend raises what a task has spent since the run was opened, and returns it.
// It stops the run once all tasks together have spent what they may.
func (r *Run) spend(t *spec.Task, usd float64) float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spent[t] = max(r.spent[t], usd)
	if limit := r.options.Limits.MaxCost; limit > 0 && r.left() <= 0 {
		r.stop(config.Reached("max_cost", limit))
	}
	return r.spent[t]
}

func (r *Run) left() config.Dollars {
	left := r.options.Limits.MaxCost
	for _, usd := range r.spent {
		left -= config.Dollars(usd)
	}
	return left
}

// limitsOf returns an agent's limits. The run's cost and timeout cover all tasks together, and the rest each one.
func (r *Run) limitsOf(t *spec.Task) config.Limits {
	r.mu.Lock()
	defer r.mu.Unlock()
	limits := t.Limits.Over(config.Limits{MaxCost: -1, Timeout: -1}).Over(r.options.Limits)
	if left := r.left(); r.options.Limits.MaxCost > 0 && left > 0 && (limits.MaxCost < 0 || left < limits.MaxCost) {
		limits.MaxCost = left
	}
	return limits
}
