package run

import (
	"context"

	"perclst/lib/fault"
)

// awaitEnd returns when the target is not running, or with the reason why ctx ended.
func (t Target) awaitEnd(ctx context.Context) error {
	for t.Running() {
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Wait waits for each target in turn, and gives use its result as a line of JSON.
// It waits for all of them, returns the first failure, and warns of later ones.
func Wait(ctx context.Context, targets []Target, log *fault.Log, use func(Target, []byte) error) error {
	var first error
	for _, target := range targets {
		if err := target.awaitEnd(ctx); err != nil {
			return err
		}
		result, failure := target.log().Result()
		var useErr error
		if result != nil {
			useErr = use(target, result)
		}
		switch {
		case failure != nil && first != nil:
			log.Warn("also_failed", "%s: %v", target.ID, failure)
		case failure != nil:
			first = failure
		case first == nil:
			first = useErr
		}
	}
	return first
}
