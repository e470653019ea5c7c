package main

import (
	"path/filepath"

	"perclst/lib/claude"
	"perclst/lib/skill"
)

type skillsCommand struct{ output }

func (c *skillsCommand) run(a *app, args []string) error {
	file := ""
	if len(args) > 0 {
		file = args[0]
		if !filepath.IsAbs(file) {
			file = filepath.Join(a.Dir, file)
		}
	}
	skills := skill.Find(claude.SkillScope{Dir: a.Dir}, file)
	return table(a, skills, []string{"SKILL", "FROM", "INJECTED", "WHY"}, func(s skill.Skill) []string {
		injected := "no"
		if s.Inject {
			injected = "yes"
		}
		return []string{s.Name, s.Source, injected, s.Reason}
	})
}
