package git

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

const (
	// tidyTime is how long git has after SIGTERM, on which it removes its locks and unfinished files.
	tidyTime = time.Second
	// lingerTime is how long an interrupted run waits for git to record what the run did.
	lingerTime = 3 * time.Second
)

// Until returns the same work tree, where Feed and Run stop git when ctx ends, and return its cause.
func (r Repo) Until(ctx context.Context) Repo {
	r.ctx = ctx
	return r
}

// Uninterrupted returns the same work tree for a write that must not be left half done.
func (r Repo) Uninterrupted() Repo {
	r.ctx = nil
	return r
}

// Linger returns a context for recording what a run did, which matters after an interruption too. It ends
// a moment after ctx does, or from now if ctx has ended: enough for a quick git, and not for a slow one.
func Linger(ctx context.Context) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(lingerTime, func() { cancel(context.Cause(ctx)) })
	})
	return lingering, func() {
		stop()
		cancel(nil)
	}
}

// run runs cmd. If it was cut short, its output must not be read: a filter may still be writing it.
func (r Repo) run(cmd *exec.Cmd) (cut bool, err error) {
	if r.ctx == nil {
		return false, cmd.Run()
	}
	if r.ctx.Err() != nil {
		return true, context.Cause(r.ctx)
	}
	if err := cmd.Start(); err != nil {
		return false, err
	}
	var failure error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		failure = cmd.Wait()
	}()
	select {
	case <-ended:
		return false, failure
	case <-r.ctx.Done():
	}
	group := -cmd.Process.Pid // its filters and hooks too
	_ = syscall.Kill(group, syscall.SIGTERM)
	select {
	case <-ended:
	case <-time.After(tidyTime):
		_ = syscall.Kill(group, syscall.SIGKILL)
	}
	return true, context.Cause(r.ctx)
}
