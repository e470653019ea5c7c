package run

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/term"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/proc"
	"perclst/lib/spawn"
)

// Chat hands the terminal to interactive claude in place of running the prompt, and frees the session when it exits.
func (r *Run) Chat() error {
	defer r.claim.Release()
	onTerminal := term.IsTerminal(int(os.Stdin.Fd()))
	err := r.chat(onTerminal)
	if cli.Is(err, cli.AgentFailed) && !onTerminal { // the conversation is as it was
		return cmp.Or(r.finish(r.earlierStatus), error(cli.Errorf(cli.NoTerminal, "chat needs a terminal").WithHint("from a script, use: perclst resume")))
	}
	return r.conclude(new(spawn.Result), err)
}

func (r *Run) chat(onTerminal bool) error {
	hook, err := proc.Plumbing("perclst-hook")
	if err != nil {
		return err
	}
	dir, err := disk.TempDir(r.env.Store.Home)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	promptFile := ""
	if r.Request.SystemPrompt != "" {
		promptFile = filepath.Join(dir, "procedure.md")
		if err := os.WriteFile(promptFile, []byte(r.Request.SystemPrompt), disk.FileMode); err != nil {
			return err
		}
	}
	options := r.Request.ClaudeOptions()
	cmd := exec.Command(options.Command, options.InteractiveArgs(promptFile, !r.Request.SameSystemPrompt, hook)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = options.Dir, os.Stdin, os.Stdout, os.Stderr
	if !onTerminal {
		cmd.Stderr = nil // its complaint would not name the cause
	}

	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT) // the keyboard is claude's now
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	child, err := proc.Start(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, child.Terminate)()
	switch <-child.Done; {
	case ctx.Err() != nil:
		return cli.Signalled(syscall.SIGTERM)
	case child.Err != nil:
		return cli.Errorf(cli.AgentFailed, "claude ended with %v", child.Err)
	}
	return nil
}
