package run

import (
	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/git"
)

// configDenials makes the config's paths hold from the project's root too, when a run starts below it.
func configDenials(c *config.Config, dir string) []string {
	root := git.Checkout(dir)
	if root == dir {
		return c.DisallowedTools
	}
	return config.Union(c.DisallowedTools, claude.DenialsFrom(root, c.DisallowedTools))
}

// dropDeadRules takes out the stored rules that an earlier release accepted and claude ignored.
// No flag removes a stored denial, so refusing one would shut the user out of the conversation.
func (r *Job) dropDeadRules() {
	kept := &r.Record.Settings
	kept.AllowedTools = r.usableRules(kept.AllowedTools, false)
	kept.AlwaysAllowed = r.usableRules(kept.AlwaysAllowed, false)
	kept.DisallowedTools = r.usableRules(kept.DisallowedTools, true)
}

func (r *Job) usableRules(stored []string, deny bool) []string {
	usable := stored[:0:0] // an empty list allows nothing, and must not become a missing one
	for _, list := range stored {
		rules, problems := claude.UsableRules(list, deny)
		usable = append(usable, rules...)
		for _, problem := range problems {
			r.env.Log.Warn("rule_dropped", "session %s: %v; the session goes on without it", r.Record.Title(), problem)
		}
	}
	return usable
}
