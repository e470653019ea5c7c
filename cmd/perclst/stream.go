package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"perclst/lib/fault"
	"perclst/lib/render"
)

// stream returns a way to write a run's text around its footer and any questions. Close the screen at the end.
func (a *app) stream(footer render.Footer, stop context.CancelCauseFunc) (screen *render.Screen, write func(string)) {
	if info, err := os.Stdout.Stat(); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
		footer = nil // the reader of the pipe may be writing to the terminal too
	}
	screen = render.NewScreen(footer)
	a.Log.Out = screen.Writer(os.Stderr)
	out := screen.Writer(os.Stdout)
	return screen, func(lines string) {
		if lines != "" {
			_, err := io.WriteString(out, lines)
			stopIfUnheard(stop, err)
		}
	}
}

// stopIfUnheard ends a run whose output cannot be written.
func stopIfUnheard(stop context.CancelCauseFunc, err error) {
	if errors.Is(err, syscall.EPIPE) {
		err = fault.Signalled(syscall.SIGPIPE)
	}
	if err != nil {
		stop(err)
	}
}
