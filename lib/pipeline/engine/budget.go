package engine

import (
	"io"

	"perclst/lib/budget"
	"perclst/lib/config"
	"perclst/lib/disk"
)

// openBudget opens the money that the run shares with its continuations and with any perclst that a script starts.
// A run that was stored without a ledger has spent what its tasks show.
func (r *Runner) openBudget(record *Record) (err error) {
	limit := config.Limits{MaxCost: record.MaxCost}.Over(r.env.Config.Limits).MaxCost
	account := budget.Account{File: r.folder.ledger(), Limit: limit}
	isNew := !disk.Exists(account.File)
	if isNew {
		if err := disk.Create(account.File, func(io.Writer) error { return nil }); err != nil {
			return err
		}
	}
	r.budget, err = account.Open()
	if err != nil {
		return err
	}
	if isNew && record.Cost() > 0 {
		return r.budget.Spend(record.Cost())
	}
	return nil
}

// newMeter returns a function to tell what one attempt has cost so far. It stops the run when the budget is gone.
func (r *Runner) newMeter() func(totalUSD float64) {
	meter := r.budget.Meter()
	return func(totalUSD float64) {
		if err := meter(totalUSD); err != nil {
			r.stop(err)
		}
	}
}

// chargeScript adds to a script's cost what it has spent beyond before. It fails if the budget is gone,
// whatever the script's own exit: a shell goes on after a perclst that was stopped.
func (r *Runner) chargeScript(in instance, before float64) error {
	err := r.budget.Check()
	if spent := r.budget.SpentBy(in.key) - before; spent > 0 {
		r.update(in, func(s *TaskState) { s.CostUSD += spent })
	}
	return err
}

// limitsFor completes an agent's own limits. The run's cost and timeout cover all tasks together,
// and its other limits apply to each agent.
func (r *Runner) limitsFor(own config.Limits) config.Limits {
	const off = -1
	limits := own.Over(config.Limits{MaxCost: off, Timeout: off}).Over(r.options.Limits)
	balance, err := r.budget.Balance()
	if err != nil {
		r.stop(err)
	}
	limits.MaxCost = balance.Cap(limits.MaxCost)
	return limits
}
