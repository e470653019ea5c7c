// Package fault is how perclst tells of trouble: errors with their codes and exits, and the log on stderr.
package fault

import (
	"errors"
	"fmt"
	"syscall"
	"time"
)

// Code is what a script branches on.
type Code string

// The error codes.
const (
	AgentFailed        Code = "agent_failed"
	TaskFailed         Code = "task_failed"
	RetriesExhausted   Code = "retries_exhausted"
	NoProgress         Code = "no_progress"
	CheckFailed        Code = "check_failed"
	SetupFailed        Code = "setup_failed"
	NotSaved           Code = "not_saved"
	Failed             Code = "failed"
	Internal           Code = "internal"
	Usage              Code = "usage"
	InvalidInput       Code = "invalid_input"
	InvalidConfig      Code = "invalid_config"
	InvalidPipeline    Code = "invalid_pipeline"
	AmbiguousSession   Code = "ambiguous_session"
	NotFound           Code = "not_found"
	SessionNotFound    Code = "session_not_found"
	ProcedureNotFound  Code = "procedure_not_found"
	TranscriptNotFound Code = "transcript_not_found"
	SnapshotNotFound   Code = "snapshot_not_found"
	UnknownCommand     Code = "unknown_command"
	Conflict           Code = "conflict"
	SessionBusy        Code = "session_busy"
	NotRunning         Code = "not_running"
	NameTaken          Code = "name_taken"
	PermissionRequired Code = "permission_required"
	UntrustedProject   Code = "untrusted_project"
	NoTerminal         Code = "no_terminal"
	LimitReached       Code = "limit_reached"
	Timeout            Code = "timeout"
	RateLimited        Code = "rate_limited"
	Overloaded         Code = "overloaded"
	AuthFailed         Code = "auth_failed"
	Billing            Code = "billing"
	CommandMissing     Code = "command_missing"
	Interrupted        Code = "interrupted"
)

const exitTryLater = 7

func (c Code) exit() int {
	switch c {
	case Usage, InvalidInput, InvalidConfig, InvalidPipeline, AmbiguousSession:
		return 2
	case NotFound, SessionNotFound, ProcedureNotFound, TranscriptNotFound, SnapshotNotFound, UnknownCommand:
		return 3
	case Conflict, SessionBusy, NotRunning, NameTaken:
		return 4
	case PermissionRequired, UntrustedProject, NoTerminal:
		return 5
	case LimitReached, Timeout:
		return 6
	case RateLimited, Overloaded:
		return exitTryLater
	case AuthFailed, Billing:
		return 8
	case CommandMissing:
		return 127
	default:
		return 1
	}
}

// Error is a failure as scripts and people see it.
type Error struct {
	Msg       string    `json:"error"`
	Exit      int       `json:"exit_code"`
	Code      Code      `json:"code"`
	Retryable bool      `json:"retryable"`
	Hint      string    `json:"hint,omitempty"`
	Limit     string    `json:"limit,omitempty"`
	ResetsAt  time.Time `json:"resets_at,omitzero"`
	// AllowedTools, with PermissionRequired, is the whole list of rules with which the run would have needed no answer.
	AllowedTools []string `json:"allowed_tools,omitempty"`
	// Files, with Conflict, are all the files that keep a merge from going ahead.
	Files []string `json:"files,omitempty"`
}

func (e *Error) Error() string { return e.Msg }

// Errorf makes an Error with the exit code that belongs to code.
func Errorf(code Code, format string, args ...any) *Error {
	exit := code.exit()
	return &Error{Msg: fmt.Sprintf(format, args...), Exit: exit, Code: code, Retryable: exit == exitTryLater}
}

// WithHint says what to do next.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

// Signalled is the error of work that a signal ended.
func Signalled(signal syscall.Signal) *Error {
	failure := Errorf(Interrupted, "interrupted by signal %d (%v)", signal, signal)
	failure.Exit = 128 + int(signal)
	return failure
}

// AsError gives any error a code, keeping the context that wrapping added.
func AsError(err error) *Error {
	coded, ok := errors.AsType[*Error](err)
	if !ok {
		return Errorf(Failed, "%v", err)
	}
	wrapped := *coded
	wrapped.Msg = err.Error()
	return &wrapped
}

// Is reports whether err carries code.
func Is(err error, code Code) bool {
	coded, ok := errors.AsType[*Error](err)
	return ok && coded.Code == code
}

// Exit ends a program with this code and no message, because all has been said.
type Exit int

func (e Exit) Error() string { return fmt.Sprint("exit status ", int(e)) }
