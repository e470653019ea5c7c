package run

import (
	"context"
	"os"

	"perclst/lib/fault"
)

// awaitEnd returns when the target is not running, or with the reason why ctx ended. It calls meanwhile now and then.
func (t Target) awaitEnd(ctx context.Context, meanwhile func()) error {
	const pollsBetweenCalls = 10
	for polls := 0; t.Running(); polls++ {
		if polls%pollsBetweenCalls == 0 {
			meanwhile()
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Wait waits for each target in turn, and gives use its result as a line of JSON.
// It waits for all of them, returns the first failure, and warns of later ones.
// While it waits, it calls meanwhile twice a second.
func Wait(
	ctx context.Context, targets []Target, log *fault.Log, use func(Target, []byte) error, meanwhile func(),
) error {
	var first error
	for _, target := range targets {
		if err := target.awaitEnd(ctx, meanwhile); err != nil {
			return err
		}
		result, failure := target.log().Result()
		var useErr error
		if result != nil {
			useErr = use(target, result)
		}
		if useErr == nil {
			_ = os.Remove(target.log().unwaitedPath()) // at worst the result is given out again
		}
		switch {
		case failure != nil && first != nil:
			log.Warn("also_failed", "%s: %v", target.Title(), failure)
		case failure != nil:
			first = failure
		case first == nil:
			first = useErr
		}
	}
	return first
}
