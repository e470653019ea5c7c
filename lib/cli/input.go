package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"perclst/lib/fault"
	"perclst/lib/text"
)

// IsRedirected reports whether file is a pipe, a socket or a plain file, and not a terminal or /dev/null.
func IsRedirected(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0)
}

// Input is a stream that can be watched without taking anything from it.
type Input struct {
	file       *os.File
	descriptor int
}

// OpenInput returns file under a descriptor of its own, which outlasts a change of stdin.
func OpenInput(file *os.File) (*Input, error) {
	descriptor, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 10)
	if err != nil {
		return nil, fault.Errorf(fault.InvalidInput, "stdin: %v", err)
	}
	return &Input{os.NewFile(uintptr(descriptor), file.Name()), descriptor}, nil
}

// Await reports whether a byte or the end of the input comes in time. A negative patience has no limit.
func (in *Input) Await(patience time.Duration) bool {
	deadline := time.Now().Add(patience)
	for {
		timeout := -1
		if patience >= 0 {
			timeout = max(0, int(time.Until(deadline).Milliseconds()))
		}
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(in.descriptor), Events: unix.POLLIN}}, timeout)
		if !errors.Is(err, unix.EINTR) {
			return ready != 0 // reading reports an error
		}
	}
}

// HasData reports whether a byte is waiting.
func (in *Input) HasData() bool {
	waiting, err := unix.IoctlGetInt(in.descriptor, bytesWaiting)
	return err == nil && waiting > 0
}

// Read returns the whole input as text, or gives up when ctx ends.
func (in *Input) Read(ctx context.Context, limit int) (string, error) {
	var content string
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = text.Read(in.file, limit)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", fault.AsError(context.Cause(ctx)).WithHint("stdin had not ended; --no-stdin leaves it alone")
	case err := <-done:
		if err != nil {
			return "", fault.Errorf(fault.InvalidInput, "stdin: %v", err)
		}
		return content, nil
	}
}
