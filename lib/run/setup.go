package run

import (
	"context"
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
