package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/cli"
	"perclst/lib/disk"
)

// The values that on_permission and effort take.
var (
	PermissionPolicies = []string{"ask", "deny", "allow", "wait"}
	Efforts            = []string{"low", "medium", "high", "xhigh", "max"}
)

// key is one setting. Nested keys have dotted names.
type key struct {
	name  string
	value any // points into the Config
	// widens reports whether a value grants something, and so needs a trusted project.
	widens   func(gjson.Result) bool
	userOnly bool
	// settle checks and normalises a value that a layer has just set.
	settle func(layer) error
}

func (c *Config) keys() []key {
	always := func(gjson.Result) bool { return true }
	path := func(value *string) func(layer) error {
		return func(from layer) error {
			*value = disk.Expand(*value, from.base)
			return nil
		}
	}
	oneOf := func(value *string, choices []string) func(layer) error {
		return func(layer) error { return Choose(value, choices) }
	}
	keys := []key{
		{name: "model", value: &c.Model},
		{name: "effort", value: &c.Effort, settle: oneOf(&c.Effort, Efforts)},
		{name: "allowed_tools", value: &c.AllowedTools, widens: notEmpty},
		{name: "disallowed_tools", value: &c.DisallowedTools},
		{
			name: "on_permission", value: &c.OnPermission, settle: oneOf(&c.OnPermission, PermissionPolicies),
			widens: func(v gjson.Result) bool {
				policy := cli.Spelling(v.Str, PermissionPolicies)
				return policy == "allow" || policy != "deny" && c.OnPermission == "deny"
			},
		},
		{name: trustKey, value: &c.TrustedProjects, userOnly: true},
		{name: "claude_command", value: &c.ClaudeCommand, widens: always, settle: func(from layer) error {
			if strings.Contains(c.ClaudeCommand, "/") {
				c.ClaudeCommand = disk.Expand(c.ClaudeCommand, from.base)
			}
			return nil
		}},
		{name: "sessions_dir", value: &c.SessionsDir, widens: always, settle: path(&c.SessionsDir)},
		{name: "logs_dir", value: &c.LogsDir, widens: always, settle: path(&c.LogsDir)},
		{name: "notify_command", value: &c.NotifyCommand, userOnly: true},
		{name: "snapshots", value: &c.Snapshots},
		{name: "worktree.setup", value: &c.WorktreeSetup, widens: always},
		{name: "checks.lint", value: &c.Checks.Lint, widens: always},
		{name: "checks.typecheck", value: &c.Checks.Typecheck, widens: always},
		{name: "checks.build", value: &c.Checks.Build, widens: always},
		{name: "checks.test", value: &c.Checks.Test, widens: always},
		{name: "display.header_color", value: &c.HeaderColor, settle: func(layer) error {
			digits := strings.TrimPrefix(c.HeaderColor, "#")
			if _, err := strconv.ParseUint(digits, 16, 24); err != nil || len(digits) != 6 {
				return errors.New(`must be a colour such as "#D97757"`)
			}
			c.HeaderColor = "#" + digits
			return nil
		}},
		{name: "display.no_color", value: &c.NoColor},
	}
	return slices.Concat(keys, c.Sandbox.keys(), c.Limits.keys())
}

func names(keys []key) []string {
	var all []string
	for _, k := range keys {
		group, _, _ := strings.Cut(k.name, ".")
		all = append(all, k.name, group)
	}
	return all
}

// Choose sets value to its spelling among choices, or says what they are. An empty value is no choice.
func Choose(value *string, choices []string) error {
	*value = cli.Spelling(*value, choices)
	if *value != "" && !slices.Contains(choices, *value) {
		return fmt.Errorf("must be one of %s, not %q", strings.Join(choices, ", "), *value)
	}
	return nil
}
