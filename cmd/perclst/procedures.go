package main

import "perclst/lib/procedure"

type proceduresCommand struct{ output }

func (c *proceduresCommand) run(a *app, args []string) error {
	if len(args) > 0 {
		p, err := procedure.Load(a.Config, args[0], a.Log)
		if err != nil {
			return err
		}
		return a.report(p, "%s", p.Body)
	}
	var all []*procedure.Procedure
	for _, name := range procedure.Names(a.Config) {
		p, err := procedure.Load(a.Config, name, a.Log)
		if err != nil {
			a.Log.Warn("bad_procedure", "%v", err)
			continue
		}
		p.Body = ""
		all = append(all, p)
	}
	return table(a, all, []string{"PROCEDURE", "FROM", "DESCRIPTION"}, func(p *procedure.Procedure) []string {
		return []string{p.Name, p.Source, p.Description}
	})
}
