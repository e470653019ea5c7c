package run

import (
	"context"
	"errors"
	"io"
	"os"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/sandbox"
	"perclst/lib/text"
	"perclst/lib/workspace"
)

// checkoutVariable lets a setup command reach what a worktree lacks, such as the checkout's .env.
const checkoutVariable = "PERCLST_CHECKOUT"

// SetUp runs the config's worktree.setup in a worktree, unless it has succeeded there. Its output goes to logPath.
// With a confinement it runs in that sandbox, as it must where the files are those of a confined agent.
func (env Env) SetUp(ctx context.Context, tree *workspace.Worktree, logPath string, confinement *sandbox.Grants) error {
	if env.Config.WorktreeSetup == "" {
		return tree.SetUp(ctx, nil)
	}
	return tree.SetUp(ctx, func() error { return env.runSetup(ctx, tree, logPath, confinement) })
}

// setUpConfined runs setup with no network. If it fails so, it falls to an agent that has been allowed some hosts.
func (r *Job) setUpConfined(ctx context.Context, tree *workspace.Worktree, logPath string) error {
	err := r.env.SetUp(ctx, tree, logPath, r.Request.Sandbox)
	failure, isFault := errors.AsType[*fault.Error](err)
	if !isFault || failure.Code != fault.SetupFailed {
		return err
	}
	if len(r.Request.Sandbox.AllowDomains) == 0 {
		return failure.WithHint(failure.Hint +
			". If it needs a host, add --allow-domain HOST, and the agent is told to run it")
	}
	r.env.Log.Warn("setup_left_to_agent", "worktree.setup failed without the network, so the agent is told to run "+
		"it; its output is in %s", logPath)
	r.Request.Data = withNote("This worktree is not set up yet. Before anything else, run this in its top folder, "+
		"with "+checkoutVariable+"="+text.ShellQuote(tree.Checkout)+" exported, and say so if it fails:\n"+
		text.Fenced(r.env.Config.WorktreeSetup), r.Request.Data)
	return tree.SetUp(ctx, nil)
}

func (env Env) runSetup(
	ctx context.Context, tree *workspace.Worktree, logPath string, confinement *sandbox.Grants,
) (err error) {
	log, err := disk.Open(logPath, os.O_RDWR|os.O_APPEND|os.O_TRUNC)
	if err != nil {
		return err
	}
	defer log.Close()
	env.Log.Notice("worktree_setup", "Running worktree.setup for %s.", tree.Title)
	var limits *proc.Sandbox
	hint := "its whole output is in " + logPath
	if confinement != nil {
		var policy *sandbox.Policy
		policy, err = env.OpenSandbox(ctx, tree.Dir, *confinement)
		if err != nil {
			return err
		}
		defer func() {
			if collectErr := policy.Collect(context.WithoutCancel(ctx)); err == nil {
				err = collectErr
			}
		}()
		limits = policy.ForProcess()
		hint = "it had no network, because a sandboxed agent or script may have changed what it runs; " + hint
	}
	owner := proc.NewOwner(false)
	defer owner.End()
	child, err := proc.Command{
		Path: "/bin/sh", Args: []string{"-c", "--", env.Config.WorktreeSetup},
		Dir: tree.Dir, Env: []string{checkoutVariable + "=" + tree.Checkout},
		Owner: owner, Sandbox: limits, Stdout: log, Stderr: log,
	}.Start()
	if err != nil {
		return err
	}
	select {
	case <-child.Done:
	case <-ctx.Done():
		child.Terminate()
		return context.Cause(ctx)
	}
	if child.Err == nil {
		return nil
	}
	return fault.Errorf(fault.SetupFailed, "worktree.setup failed for %s (%v)%s",
		tree.Title, child.Err, lastWords(log)).WithHint(hint)
}

// lastWords returns the end of a log, to follow a sentence, or "" if there is none.
func lastWords(log *os.File) string {
	const most = 1000
	size, err := log.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return ""
	}
	var tail proc.Tail
	_, _ = io.Copy(&tail, io.NewSectionReader(log, max(0, size-most), most)) // the hint names the file
	return ":\n" + text.Safe(tail.String())
}
