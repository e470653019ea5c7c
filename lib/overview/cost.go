package overview

import (
	"io"

	"github.com/tidwall/gjson"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/run"
	"perclst/lib/session"
	"perclst/lib/transcript"
)

// UpdateCost marks a running session's cost as partial, and adds what this run has spent, which it returns.
// Claude writes its total to the transcript only as a run ends, so the cost stays partial after a killed run.
func UpdateCost(store *session.Store, record *session.Record, stats *transcript.Stats) (added float64) {
	if !record.Running() {
		stats.CostPartial = stats.CostPartial || record.CostGap && stats.CostUSD != nil
		return 0
	}
	if stats.CostUSD == nil || stats.CostPartial { // otherwise the total may already include this run
		added = spentSoFar(run.TargetOf(store, record.ID))
	}
	if stats.CostUSD != nil {
		stats.CostUSD = new(*stats.CostUSD + added)
	} else if added > 0 {
		stats.CostUSD = new(added)
	}
	stats.CostPartial = stats.CostUSD != nil
	return added
}

// spentSoFar is 0 for a run that has not said.
func spentSoFar(target run.Target) (usd float64) {
	if !target.HasOpenLog() {
		return 0
	}
	reader, err := target.Open(&fault.Log{Out: io.Discard})
	if err != nil {
		return 0
	}
	defer reader.Close()
	_, _ = reader.CatchUp(func(line []byte) error { // what was read before a failure is still a lower bound
		if event.Type(gjson.GetBytes(line, "type").Str) == event.Cost {
			usd = gjson.GetBytes(line, "cost_usd").Float()
		}
		return nil
	})
	return usd
}
