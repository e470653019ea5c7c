package run

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/term"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/sandbox"
	"perclst/lib/workspace"
)

// Chat hands the terminal to interactive claude in place of running the prompt, and frees the session when it exits.
func (r *Job) Chat() error {
	defer r.release()
	onTerminal := term.IsTerminal(int(os.Stdin.Fd()))
	err := r.chat(onTerminal)
	if fault.Is(err, fault.AgentFailed) && !onTerminal { // the conversation is as it was
		if err := r.finish(r.earlierStatus); err != nil {
			return err
		}
		return fault.Errorf(fault.NoTerminal, "chat needs a terminal").WithHint("from a script, use: perclst resume")
	}
	return r.conclude(new(event.Result), err)
}

func (r *Job) chat(onTerminal bool) error {
	if r.Request.Sandbox != nil {
		if err := claude.CheckSandboxSettings(r.Request.ClaudeArgs); err != nil {
			return err
		}
	}
	var tree *workspace.Worktree
	err := cli.Interruptibly(func(ctx context.Context) (err error) {
		tree, err = r.setUpWorktree(ctx)
		return err
	})
	if err != nil {
		return err
	}
	defer r.saveWork(context.Background(), tree)
	if note := r.moveNote(); note != "" { // there is no prompt to carry it
		r.Request.SystemPrompt = withNote(note, r.Request.SystemPrompt)
		r.Request.SameSystemPrompt = false
	}
	policy, err := r.Request.OpenSandbox(context.Background())
	if err != nil {
		return err
	}
	err = r.handOver(onTerminal, policy)
	if policy == nil {
		return err
	}
	return errors.Join(err, policy.Collect(context.Background()))
}

func (r *Job) handOver(onTerminal bool, policy *sandbox.Policy) error {
	hook, err := proc.Plumbing("perclst-hook")
	if err != nil {
		return err
	}
	dir, err := r.env.Store.Home.MakeScratch()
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
	options.Sandbox = policy
	cmd := proc.Command{
		Path: options.Command, Args: options.InteractiveArgs(promptFile, !r.Request.SameSystemPrompt, hook),
		Dir: options.Dir, Foreground: true, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Env: options.SandboxEnv(),
	}
	if !onTerminal {
		cmd.Stderr = nil // its complaint would not name the cause
	}

	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT) // the keyboard is claude's now
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	child, err := cmd.Start()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, child.Terminate)()
	for !child.ExitsWithin(10 * time.Second) {
		r.keep()
	}
	switch {
	case ctx.Err() != nil:
		return fault.Signalled(syscall.SIGTERM)
	case child.Err != nil:
		return fault.Errorf(fault.AgentFailed, "claude ended with %v", child.Err)
	}
	return nil
}
