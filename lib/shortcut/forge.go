package shortcut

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

const maxPlan = 1 << 20

func briefForge(env run.Env, args []string) (*brief, error) {
	planFile := args[0]
	if err := mustExist(planFile); err != nil {
		return nil, err
	}
	plan, err := text.ReadFile(planFile, maxPlan)
	if err != nil {
		return nil, fault.Errorf(fault.InvalidInput, "%s: %v", planFile, err)
	}
	name := strings.TrimSuffix(filepath.Base(planFile), filepath.Ext(planFile))
	file := filepath.Join(env.Dir, "pipelines", name+".json")
	if disk.Exists(file) {
		return nil, fault.Errorf(fault.Conflict, "%s already exists", file).WithHint("move it away to forge it anew")
	}
	return &brief{
		prompt: "Write the pipeline for this plan to " + strconv.Quote(file),
		data:   "The plan, from " + planFile + ":\n" + text.Fenced(plan),
		judge:  func(*event.Result) error { return checkForged(env, file) },
	}, nil
}

func checkForged(env run.Env, file string) error {
	if _, err := spec.Load(file, nil, env.Config, env.Log); err != nil {
		return fault.Errorf(fault.AgentFailed, "the agent wrote no valid pipeline: %v", err)
	}
	env.Log.Notice("forged", "Read %s, then run it with perclst run.", file)
	return nil
}
