package proc

import (
	"context"
	"io"
	"os"
	"syscall"
)

// Run gives the command input on its stdin, copies its stdout to output, and waits. The end of ctx kills it.
func (c Command) Run(ctx context.Context, input []byte, output io.Writer) error {
	readEnd, stdin, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	c.Stdin = readEnd
	child, err := c.Start()
	readEnd.Close()
	if err != nil {
		return err
	}
	defer child.Output.Close()
	defer context.AfterFunc(ctx, func() { child.Signal(syscall.SIGKILL) })()
	go func() {
		_, _ = stdin.Write(input) // a program need not read it
		stdin.Close()
	}()
	if _, err := io.Copy(output, child.Output); err != nil {
		child.Terminate()
		return err
	}
	<-child.Done
	return child.Err
}
