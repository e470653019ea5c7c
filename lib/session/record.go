// Package session is the store: one JSON record a session, and no other truth.
package session

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/sandbox"
	"perclst/lib/text"
)

// Version is the record format that this release writes.
const Version = 1

// Record is a session as it is stored: the TypeScript perclst's fields, and ours.
type Record struct {
	Version         int       `json:"version"`
	ID              string    `json:"id"`
	Name            string    `json:"name,omitempty"`
	CreatedAt       time.Time `json:"created_at"`
	UpdatedAt       time.Time `json:"updated_at"`
	ClaudeSessionID string    `json:"claude_session_id"`
	WorkingDir      string    `json:"working_dir"`
	Place
	// Worktree is empty for a session that never had one of its own. WorkingDir and Place stay the checkout's.
	Worktree WorktreeState `json:"worktree,omitempty"`
	// KnownDir is the folder that the agent takes itself to be in. It is empty if that is WorkingDir.
	KnownDir string   `json:"known_dir,omitempty"`
	Metadata Metadata `json:"metadata"`
	Settings
	// UsedAt is set if the session was changed after its last use. See LastUse.
	UsedAt time.Time `json:"used_at,omitzero"`
	// FirstPrompt is the Gist of the prompt that the session, or the fork, was started with.
	FirstPrompt string `json:"first_prompt,omitempty"`
	// Ancestor is the first session of the line that it was rewound or forked from.
	Ancestor string `json:"ancestor,omitempty"`
	// Pending marks a first run that may not have made a conversation. If it died
	// without one, the record does not count.
	Pending bool `json:"pending,omitempty"`
	// Unstarted marks a session that was rewound to before its first prompt.
	Unstarted bool `json:"unstarted,omitempty"`
	// CostGap marks a session with a killed run, whose spending claude's later totals leave out.
	CostGap bool `json:"cost_gap,omitempty"`
	// The TypeScript perclst only notes a rewind: the transcript to copy, and its last record to keep.
	RewindSource string `json:"rewind_source_claude_session_id,omitempty"`
	RewindTo     string `json:"rewind_to_message_id,omitempty"`
}

// Metadata is nested as the TypeScript perclst has it.
type Metadata struct {
	Labels   []string     `json:"labels"`
	Status   event.Status `json:"status"`
	ParentID string       `json:"parent_session_id,omitempty"`
}

// Settings are passed to claude on every run.
type Settings struct {
	Procedure       string   `json:"procedure,omitempty"`
	Model           string   `json:"model,omitempty"`
	Effort          string   `json:"effort,omitempty"`
	AllowedTools    []string `json:"allowed_tools,omitempty"`
	DisallowedTools []string `json:"disallowed_tools,omitempty"`
	AlwaysAllowed   []string `json:"always_allowed,omitempty"`
	// EditsAllowedIn is the workspace in which the user allowed all edits. It counts only for a run in just that one.
	EditsAllowedIn string `json:"edits_allowed_in,omitempty"`
	// Sandbox is set while the session is confined, and has what its flags have granted.
	Sandbox *sandbox.Grants `json:"sandbox,omitempty"`
	// FirstPromptHash identifies the procedure text that claude froze at the first turn.
	FirstPromptHash string `json:"first_prompt_hash,omitempty"`
	// Foreign says that a bundle named the procedure, not this user: it grants nothing, and may be missing.
	Foreign bool `json:"foreign,omitempty"`
}

// New returns a record, not stored yet, of a session that runs in dir and works on a checkout.
func New(dir, checkout string) *Record {
	id, created := uuid.NewString(), now()
	return &Record{
		Version: Version, ID: id, ClaudeSessionID: id, CreatedAt: created, UpdatedAt: created,
		WorkingDir: dir, Place: placeOf(checkout),
	}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// LastUse is UpdatedAt, leaving out changes such as a new name or label.
func (r *Record) LastUse() time.Time {
	if r.UsedAt.IsZero() {
		return r.UpdatedAt
	}
	return r.UsedAt
}

// ShortID is enough of the id to name a session.
func (r *Record) ShortID() string { return r.ID[:min(8, len(r.ID))] }

// Running reports whether a process held the session when the record was read.
func (r *Record) Running() bool {
	return r.Metadata.Status == event.Active || r.Metadata.Status == event.Waiting
}

// In returns the session as a run in dir sees it, which decides where claude keeps the transcript.
// An empty dir stands for the session's own directory.
func (r *Record) In(dir string) *Record {
	moved := *r
	if dir != "" {
		moved.WorkingDir = dir
		moved.Worktree = ""
	}
	return &moved
}

// Family names the sessions that share history with this one, and so share snapshots.
func (r *Record) Family() string {
	if ValidID(r.Ancestor) {
		return r.Ancestor
	}
	return r.ID
}

// Title is what messages call the session.
func (r *Record) Title() string { return cmp.Or(r.Name, r.ShortID()) }

// ValidID reports whether id can stand in a file name and stay in its folder.
func ValidID(id string) bool {
	return id != "" && id[0] != '.' && len(id) <= 128 && !strings.ContainsFunc(id, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && r != '-' && r != '_' && r != '.'
	})
}

// CheckName refuses a name or label that could not be typed or shown.
func CheckName(kind, name string) error {
	const most = 200
	var problem string
	switch {
	case strings.TrimSpace(name) != name || name == "":
		problem = "must not be empty, or start or end with a space"
	case text.Safe(name) != name || strings.ContainsAny(name, "\n\t"):
		problem = "must not hold control characters"
	case utf8.RuneCountInString(name) > most:
		problem = fmt.Sprintf("must be at most %d characters", most)
	case kind == "name" && name[0] == '-':
		problem = "must not start with -"
	case kind == "name" && len(name) == 36 && uuid.Validate(name) == nil:
		problem = "must not look like a session id"
	default:
		return nil
	}
	return fault.Errorf(fault.InvalidInput, "the %s %q %s", kind, text.Head(name, 60), problem)
}
