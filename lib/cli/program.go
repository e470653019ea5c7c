// Package cli is what every perclst binary shares: its start and end, flags, signals and JSON requests.
package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"

	"perclst/lib/fault"
)

// Run runs a whole program and returns its exit code, having logged any error or panic.
func Run(program func(*fault.Log) error) (exit int) {
	log := &fault.Log{Out: os.Stderr}
	defer func() {
		if cause := recover(); cause != nil {
			log.Fail(fault.Errorf(fault.Internal, "internal error: %v", cause).WithHint(string(debug.Stack())))
			exit = 1
		}
	}()
	const closedPipe = 128 + int(syscall.SIGPIPE)
	err := program(log)
	if err == nil {
		return 0
	}
	if code, silent := errors.AsType[fault.Exit](err); silent {
		return int(code)
	}
	failure := fault.AsError(err)
	if errors.Is(err, syscall.EPIPE) || failure.Exit == closedPipe {
		return closedPipe // the reader has all that it wanted
	}
	log.Fail(failure)
	return cmp.Or(failure.Exit, 1)
}

// Interruptible returns a context that SIGINT, SIGTERM or SIGHUP ends, with
// Signalled as its cause. From then on a closed pipe is a write error, not
// sudden death, so that the caller can always clean up.
func Interruptible() (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := catchInterrupts()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() { cancel(fault.Signalled((<-signals).(syscall.Signal))) }()
	return ctx, cancel
}

// Interruptibly gives work a context that a signal ends. Afterwards signals do what they did before.
func Interruptibly(work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := catchInterrupts()
	var listener sync.WaitGroup
	listener.Go(func() {
		if caught, ok := <-signals; ok {
			cancel(fault.Signalled(caught.(syscall.Signal)))
		}
	})
	err := work(ctx)
	signal.Stop(signals)
	close(signals)
	listener.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func catchInterrupts() chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}
