package run

import (
	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/git"
	"perclst/lib/text"
)

// configDenials makes the config's paths hold from the project's root too, when a run starts below it.
func configDenials(c *config.Config, dir string) []string {
	root := git.Checkout(dir)
	if root == dir {
		return c.DisallowedTools
	}
	return text.Union(c.DisallowedTools, claude.DenialsFrom(root, c.DisallowedTools))
}
