package dialog

import (
	"encoding/json"
	"fmt"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// How much of a project's settings the question shows.
const (
	mostSettings = 200
	longestValue = 2000
)

func (q question) trust(t *terminal) (event.Decision, error) {
	var trust event.Trust
	if err := json.Unmarshal(q.Input, &trust); err != nil {
		return event.Decision{}, fault.Errorf(fault.InvalidInput, "request: input: %s", cli.Explain(err))
	}
	project := text.Line(trust.Project, 0)
	heading := paint(bold, "These settings can run programs, set the environment or grant tools")
	prompt := fmt.Sprintf("Trust %s from now on? [y/N] ", project)

	const alternative = "To run without them, pass --no-project-settings.\n"
	line, err := t.ask(heading + "\n" + describeTrust(trust) + alternative + prompt)
	for err == nil {
		switch strings.ToLower(line) {
		case "y", "yes":
			return event.Decision{Behavior: event.Allow}, nil
		case "", "n", "no":
			return event.Decision{Behavior: event.Deny}, nil
		}
		line, err = t.read(prompt)
	}
	return event.Decision{}, err
}

func describeTrust(trust event.Trust) string {
	var lines []string
	lastFile := ""
	cut := len(trust.Settings) > mostSettings
	for _, setting := range trust.Settings[:min(mostSettings, len(trust.Settings))] {
		if setting.File != lastFile {
			lastFile = setting.File
			name := setting.File
			if relative, inside := disk.Within(trust.Project, name); inside {
				name = relative
			}
			lines = append(lines, quote(text.Line(name, 0))...)
		}
		whole := setting.Key + ": " + setting.Value
		shown := text.Head(whole, longestValue)
		cut = cut || shown != whole
		lines = append(lines, quote("  "+text.Line(shown, 0))...)
	}
	if cut {
		lines = append(lines, "There is more than is shown here. Read the files before you answer.\n")
	}
	return strings.Join(lines, "")
}
