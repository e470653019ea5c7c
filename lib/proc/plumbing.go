// Package proc starts child processes and makes sure that they end.
package proc

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"perclst/lib/fault"
)

// ExecPath is the folder that holds the plumbing.
func ExecPath() string {
	if dir := os.Getenv("PERCLST_EXEC_PATH"); dir != "" {
		if absolute, err := filepath.Abs(dir); err == nil {
			return absolute
		}
	}
	return filepath.Dir(Self())
}

// Self is the path of this executable.
var Self = sync.OnceValue(func() string {
	self, _ := os.Executable() // cannot fail on Linux or macOS
	if resolved, err := filepath.EvalSymlinks(self); err == nil {
		return resolved
	}
	return self
})

// Plumbing finds a perclst binary: in PERCLST_EXEC_PATH, beside this one, then on PATH.
func Plumbing(name string) (string, error) {
	candidates := []string{filepath.Join(ExecPath(), name), filepath.Join(filepath.Dir(Self()), name), name}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fault.Errorf(fault.CommandMissing, "%s is not installed", name).
		WithHint("install all of perclst's binaries in one folder: make install, or go install ./cmd/...")
}

// Call runs a plumbing binary to its end and decodes its output into answer.
// What it logs goes to onMessage, and its error comes back as it was made.
func Call(
	ctx context.Context, name string, args []string, request []byte, answer any, onMessage func(fault.Message),
) error {
	path, err := Plumbing(name)
	if err != nil {
		return err
	}
	var stderr Stderr
	stderr.OnMessage = onMessage
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	cmd.Stdin = bytes.NewReader(request)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return stderr.Failure(name, err)
	}
	if err := json.Unmarshal(output, answer); err != nil {
		return fault.Errorf(fault.Failed, "%s did not answer in JSON: %v", name, err)
	}
	return nil
}

// Stderr reads the stderr of a plumbing binary.
type Stderr struct {
	OnMessage func(fault.Message)

	partial []byte
	failure *fault.Error
	other   Tail
}

func (s *Stderr) Write(p []byte) (int, error) {
	s.partial = append(s.partial, p...)
	for {
		line, rest, whole := bytes.Cut(s.partial, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		s.partial = rest
		var message fault.Message
		switch {
		case json.Unmarshal(line, &message) != nil || message.Status == "":
			_, _ = s.other.Write(append(bytes.Clone(line), '\n'))
		case message.Status == "error":
			_ = json.Unmarshal(line, &s.failure) // it has just decoded
		default:
			s.OnMessage(message)
		}
	}
}

// Failure returns the error that the binary logged, else one made of how it ended.
func (s *Stderr) Failure(name string, ended error) *fault.Error {
	if s.failure != nil && s.failure.Exit != 0 {
		return s.failure
	}
	return fault.Errorf(fault.Failed, "%s failed (%v) %s", name, ended, s.other.String()+string(s.partial))
}

// Tail keeps the last 8 KB written to it.
type Tail struct{ kept []byte }

func (t *Tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-8<<10):]
	return len(p), nil
}

func (t *Tail) String() string { return string(bytes.TrimSpace(t.kept)) }
