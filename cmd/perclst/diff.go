package main

import (
	"cmp"
	"os/signal"

	"perclst/lib/cli"
	"perclst/lib/history"
)

type diffCommand struct {
	Stat     bool `long:"stat" description:"only count the changed lines of each file"`
	NameOnly bool `long:"name-only" description:"only list the changed files"`
	output
}

func (c *diffCommand) run(a *app, args []string) error {
	own, paths := args[:a.dash], args[a.dash:]
	switch {
	case c.Stat && c.NameOnly:
		return a.line.Usagef("give either --stat or --name-only")
	case len(own) == 0:
		return a.line.Usagef("missing ID")
	case len(own) > 2:
		return a.line.Usagef("unexpected argument %q: paths come after --", own[2])
	}
	part := ""
	if len(own) == 2 {
		part = own[1]
	}
	subject, err := a.history().Find(own[0], a.Config.Checkout)
	if err != nil {
		return err
	}
	options := history.DiffOptions{
		Stat: c.Stat, NameOnly: c.NameOnly, Width: cmp.Or(a.style.Width, 80),
		Binary: !a.style.Terminal, Paths: paths, Dir: a.Dir,
	}
	ctx, _ := cli.Interruptible() // Ctrl-C does not reach git by itself
	_, stopProgress := a.progress("comparing", 0)
	diff, err := a.history().Diff(ctx, subject, part, options)
	stopProgress()
	if err != nil {
		return err
	}
	signal.Reset() // printing may wait for a reader
	if a.json {
		return a.print(diff)
	}
	return c.show(a, diff)
}

func (c *diffCommand) show(a *app, diff history.Diff) error {
	view := a.style.DiffView(a.Dir)
	switch {
	case c.Stat:
		return view.Show(view.Chart(diff.Chart))
	case c.NameOnly:
		var paths []string
		for _, file := range diff.Files {
			paths = append(paths, file.Path)
		}
		return view.Show(view.Names(paths))
	}
	return view.Show(view.Patch(*diff.Patch))
}
