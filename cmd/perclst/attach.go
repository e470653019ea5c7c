package main

import (
	"perclst/lib/attach"
	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/pipeline/view"
	"perclst/lib/render"
	"perclst/lib/tty"
)

type attachCommand struct{ output }

func (c *attachCommand) run(a *app, args []string) error {
	target, err := a.finder().Find(args[0])
	if err != nil {
		return err
	}
	ctx, stop := cli.Interruptible()
	defer stop(nil)
	attachment := &attach.Attachment{Env: a.Env, Target: target}
	var footer render.Footer
	if a.style.Terminal && !a.json {
		footer = func(width, _ int) []string {
			return render.MessageLine(a.style, attachment.Draft.Line(), attachment.HoldsQuestion(), width)
		}
	}
	screen, write := a.stream(footer, stop)
	defer screen.Close()
	screen.Listen(attachment.Draft.Type)
	attachment.TakesKeys = screen.HasFooter()
	story := view.NewLog(a.style)
	story.AsksInPlace = tty.Check() == nil
	err = attachment.Follow(ctx, func(line []byte) error {
		if a.json {
			return a.printEncoded(line)
		}
		write(story.Line(line))
		return nil
	})
	if fault.Is(err, fault.Interrupted) && target.Running() && a.Log.Plain {
		a.Log.Notice("detached", "It is still running. To end it: perclst stop %.8s", target.ID)
	}
	return err
}
