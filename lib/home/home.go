// Package home knows every place under PERCLST_HOME. docs/configuration.md says what each holds.
package home

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// Dir is the folder that holds all that perclst stores. Its methods name places in it, which need not exist.
type Dir string

// Find returns the home that the environment names.
func Find() (Dir, error) {
	if named := os.Getenv("PERCLST_HOME"); named != "" {
		dir, err := filepath.Abs(disk.Expand(named, "."))
		return Dir(dir), err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fault.Errorf(fault.InvalidConfig, "neither PERCLST_HOME nor HOME is set")
	}
	return Dir(filepath.Join(user, ".perclst")), nil
}

// OfClaude is where Claude Code keeps the user's settings, skills and transcripts.
func OfClaude() string {
	user, _ := os.UserHomeDir() // without one, nothing is found there
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(user, ".claude"))
}

func (d Dir) join(names ...string) string { return filepath.Join(string(d), filepath.Join(names...)) }

// Real returns the same home as the disk spells it, with links resolved.
func (d Dir) Real() Dir { return Dir(disk.Real(string(d))) }

// Config is the user's settings.
func (d Dir) Config() string { return d.join("config.json") }

// Procedures holds the user's own procedures.
func (d Dir) Procedures() string { return d.join("procedures") }

// Sessions holds the records, unless the config moves them.
func (d Dir) Sessions() string { return d.join("sessions") }

// Logs holds the events of runs, unless the config moves them.
func (d Dir) Logs() string { return d.join("logs") }

// Transcripts holds the kept copies of conversations.
func (d Dir) Transcripts() string { return d.join("transcripts") }

// Trash holds the records of deleted sessions.
func (d Dir) Trash() string { return d.join("trash") }

// Runs holds the records and journals of pipeline runs.
func (d Dir) Runs() string { return d.join("runs") }

// Snapshots holds what the files were around each prompt.
func (d Dir) Snapshots() string { return d.join("snapshots") }

// Content holds one store of file contents for each repository.
func (d Dir) Content() string { return d.join("content") }

// Undos holds the writer's journals, and the files that it replaced.
func (d Dir) Undos() string { return d.join("undo") }

// Worktrees holds the worktrees of pipeline runs.
func (d Dir) Worktrees() string { return d.join("worktrees") }

// Workspaces holds the worktrees of sessions, each named by its session's id.
func (d Dir) Workspaces() string { return d.join("workspaces") }

// Sandboxes holds the caches, temporary files and commits of each confined workspace.
func (d Dir) Sandboxes() string { return d.join("sandboxes") }

// Exposed holds a mark for each folder in which a confined process could write.
func (d Dir) Exposed() string { return d.join("exposed") }

// Questions holds the questions that wait for perclst approve.
func (d Dir) Questions() string { return d.join("questions") }

// Waiting starts the path of each claim that is held while a conversation waits for an answer.
// The id of the question ends it.
func (d Dir) Waiting(claudeSessionID string) string {
	return filepath.Join(d.Questions(), fileName(claudeSessionID)+".waiting-")
}

// SkillLedger lists the skills that a conversation has been given.
func (d Dir) SkillLedger(claudeSessionID string) string {
	return d.join("skills", fileName(claudeSessionID)+".json")
}

// fileName keeps an id that another program gave us inside its folder.
func fileName(id string) string { return strings.ReplaceAll(text.Head(id, 60), "/", "%") }

// Lock is the file that stands for the lock with this name.
func (d Dir) Lock(name string) string { return d.join("locks", name) }

// Claim is the lock that is held while the session or pipeline run with this id runs.
func (d Dir) Claim(id string) string { return d.Lock(id + ".run") }

// Running holds an empty file for each run that has begun and not ended, so that nobody need try every claim.
// A run that is killed leaves its file, and only its claim says that it is gone.
func (d Dir) Running() string { return d.join("running") }

// Scratch holds what is needed only for a while. gc removes what is left behind in it.
func (d Dir) Scratch() string { return d.join("tmp") }

// Inbox holds the orders and answers for the session or pipeline run with this id. It is never with the logs,
// which a config may move to where an agent can write.
func (d Dir) Inbox(id string) string { return d.join("tmp", "inbox-"+strings.ReplaceAll(id, "/", "%")) }

// Presence starts the path of each claim that is held while an agent runs in the work tree at root.
// The id of its session ends it.
func (d Dir) Presence(root string) string {
	return d.join("tmp", fmt.Sprintf("agent-%.12x-", sha256.Sum256([]byte(root))))
}

// MakeScratch makes a private folder in Scratch, which is on the same device as the stores.
func (d Dir) MakeScratch() (string, error) {
	if err := os.MkdirAll(d.Scratch(), disk.DirMode); err != nil {
		return "", err
	}
	return os.MkdirTemp(d.Scratch(), "")
}
