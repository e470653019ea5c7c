package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/run"
	"perclst/lib/text"
)

// maxInspected is about what fits a context window. Inspecting a part and passing the whole would be a lie.
const maxInspected = 600 << 10

const findingsSchema = `{"type":"object","required":["findings"],"properties":{"findings":{"type":"array","items":{"type":"object",` +
	`"required":["severity","file","problem"],"properties":{"severity":{"enum":["critical","warning"]},` +
	`"file":{"type":"string"},"line":{"type":"integer"},"problem":{"type":"string"}}}}}}`

func briefInspect(a *app, args []string, o *run.Options) error {
	if o.JSONSchema != nil {
		return a.line.Usagef("inspect sets its own --json-schema")
	}
	changes, err := changesToInspect(git.Repo{Dir: a.Dir}, args[0], args[1])
	if err != nil || changes == "" {
		return err
	}
	if len(changes) > maxInspected {
		return fault.Errorf(fault.InvalidInput, "the changes are larger than the limit of %s", text.Bytes(maxInspected)).WithHint("inspect fewer commits at a time")
	}
	for line := range strings.Lines(changes) {
		if strings.HasPrefix(line, "Binary files ") {
			a.Log.Warn("not_inspected", "not inspected, because git shows no text: %s", strings.TrimSpace(line))
		}
	}
	o.Data, o.Prompt, o.JSONSchema, o.Judge = text.Fenced(changes), "Inspect the changes above.", json.RawMessage(findingsSchema), judgeFindings
	return nil
}

// changesToInspect shows each commit, because a secret that one adds and the next removes is pushed all the same.
func changesToInspect(repo git.Repo, from, to string) (string, error) {
	var commits [2]string
	for i, ref := range []string{from, to} {
		if len(ref) >= 40 && strings.Trim(ref, "0") == "" { // how a pre-push hook says "no such branch"
			continue
		}
		commit, err := repo.Run("rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
		if commits[i] = commit; err != nil {
			return "", fault.Errorf(fault.InvalidInput, "%q is not a commit: %v", ref, err)
		}
	}
	log := slices.Concat([]string{"log", "--reverse", "--patch", "--cc", "--root", "--no-show-signature", "--format=commit %h%n%B"}, git.PlainDiff)
	switch {
	case commits[1] == "":
		return "", nil
	case commits[0] == "":
		return repo.Run(append(log, commits[1], "--not", "--remotes", "--")...)
	}
	changes, err := repo.Run(append(log, commits[0]+".."+commits[1], "--")...)
	if changes == "" && err == nil { // NEW is behind OLD
		return repo.Run(slices.Concat([]string{"diff"}, git.PlainDiff, commits[:], []string{"--"})...)
	}
	return changes, err
}

func judgeFindings(result *event.Result) error {
	var verdict struct {
		Findings []struct {
			Severity, File, Problem string
			Line                    int
		}
	}
	if json.Unmarshal(result.StructuredOutput, &verdict) != nil || verdict.Findings == nil {
		return fault.Errorf(fault.AgentFailed, "the agent gave no list of findings")
	}
	var critical []string
	for _, f := range verdict.Findings {
		if f.Severity != "warning" {
			critical = append(critical, fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Problem))
		}
	}
	if critical != nil {
		return fault.Errorf(fault.CheckFailed, "%s:\n%s", text.Count(len(critical), "critical finding"), strings.Join(critical, "\n"))
	}
	return nil
}
