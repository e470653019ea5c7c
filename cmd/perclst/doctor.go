package main

import (
	"os"

	"perclst/lib/doctor"
	"perclst/lib/render"
)

type doctorCommand struct{ output }

func (c *doctorCommand) run(a *app, _ []string) error {
	report := doctor.Examine(plumbing, a.Log)
	if report.Config != nil {
		a.style = render.StyleOf(os.Stdout, report.Config)
	}
	a.style.Width = 1 << 10 // a path or a message is no use cut short
	err := table(a, report.Checks, []string{"", "CHECK", "DETAIL"}, func(check doctor.Check) []string {
		if check.OK {
			return []string{"ok", check.Name, check.Detail}
		}
		return []string{"FAIL", check.Name, check.Detail}
	})
	if report.Failure != nil {
		return report.Failure
	}
	return err
}
