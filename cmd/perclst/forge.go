package main

import (
	"path/filepath"
	"strconv"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
	"perclst/lib/run"
	"perclst/lib/text"
)

func briefForge(a *app, args []string, o *run.Options) error {
	if err := mustExist(args[0]); err != nil {
		return err
	}
	plan, err := text.ReadFile(args[0], 1<<20)
	if err != nil {
		return fault.Errorf(fault.InvalidInput, "%s: %v", args[0], err)
	}
	a.Dir = a.Config.Checkout
	file := filepath.Join(a.Dir, "pipelines", strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0]))+".json")
	if disk.Exists(file) {
		return fault.Errorf(fault.Conflict, "%s already exists", file).WithHint("move it away to forge it anew")
	}
	o.Data, o.Prompt = "The plan, from "+args[0]+":\n"+text.Fenced(plan), "Write the pipeline for this plan to "+strconv.Quote(file)
	o.Judge = func(*event.Result) error {
		if _, err := spec.Load(file, nil, a.Config, a.Log); err != nil {
			return fault.Errorf(fault.AgentFailed, "the agent wrote no valid pipeline: %v", err)
		}
		a.Log.Notice("forged", "Read %s, then run it with perclst run.", file)
		return nil
	}
	return nil
}
