// Package tty is how perclst's processes share a terminal: the questions that go to perclst-tty, and whose turn it is.
package tty

import (
	"context"
	"errors"
	"os"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
)

// ErrTyping is how a question that yields ends if keys come as it appears.
var ErrTyping = errors.New("the question was put off, because keys were typed as it appeared")

// Ask has perclst-tty put a question. Ending ctx withdraws it.
func Ask(ctx context.Context, q event.Question, log *fault.Log) (event.Decision, error) {
	encoded, err := jsonline.Marshal(q)
	if err != nil {
		return event.Decision{}, err
	}
	var decision event.Decision
	if err := proc.Call(ctx, "perclst-tty", nil, encoded, &decision, log.Send); err != nil {
		return event.Decision{}, err
	}
	if decision.Postponed {
		return event.Decision{}, ErrTyping
	}
	return decision, nil
}

// Open opens the terminal that questions are asked on.
func Open() (*os.File, error) {
	file, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, fault.Errorf(fault.NoTerminal, "there is no terminal to ask on: %v", err)
	}
	return file, nil
}

// Check fails if a question could not be asked.
func Check() error {
	file, err := Open()
	if err != nil {
		return err
	}
	return file.Close()
}
