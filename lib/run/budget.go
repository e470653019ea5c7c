package run

import (
	"context"

	"perclst/lib/budget"
	"perclst/lib/event"
	"perclst/lib/fault"
)

// performWithinBudgets spends from the budgets of the pipelines whose scripts started this process.
func (r *Job) performWithinBudgets(ctx context.Context, result *event.Result, onEvent func(event.Event)) error {
	ledgers, err := budget.OpenInherited()
	if err != nil {
		return err
	}
	var meters []func(float64) error
	for _, ledger := range ledgers {
		defer ledger.Close()
		balance, err := ledger.Balance()
		if err != nil {
			return err
		}
		if err := balance.Err(); err != nil {
			return err
		}
		r.Request.Limits.MaxCost = balance.Cap(r.Request.Limits.MaxCost)
		meters = append(meters, ledger.Meter())
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	runErr := r.perform(ctx, result, func(e event.Event) {
		if e.Type == event.Cost {
			for _, meter := range meters {
				if err := meter(e.CostUSD); err != nil {
					stop(err)
				}
			}
		}
		onEvent(e)
	})
	for _, meter := range meters {
		if err := meter(result.CostUSD); err != nil && !fault.Is(err, fault.LimitReached) {
			r.env.Log.Warn("cost_not_saved", "%v", err)
		}
	}
	return runErr
}
