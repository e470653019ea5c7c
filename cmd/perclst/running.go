package main

import (
	"perclst/lib/pipeline/engine"
	"perclst/lib/run"
)

// finder finds sessions and pipeline runs alike.
func (a *app) finder() run.Finder {
	findPipeline := func(reference string) (string, error) {
		record, err := engine.Find(a.Store, reference, a.Log)
		if err != nil {
			return "", err
		}
		return record.ID, nil
	}
	return run.Finder{Store: a.Store, Checkout: a.Config.Checkout, Pipeline: findPipeline}
}
