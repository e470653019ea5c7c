package code

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"perclst/lib/git"
	"perclst/lib/mcp/project"
)

// Bounds on the diff. One generated file must not crowd out the rest, and claude takes 25,000 tokens from a tool.
const (
	maxDiff     = 48 << 10
	maxFileDiff = 12 << 10
	maxListed   = 300
)

// Changes is what has not been committed.
type Changes struct {
	Files     []string `json:"files"` // as git status --short
	Truncated bool     `json:"truncated"`
	Diff      string   `json:"diff"`
}

// PendingChanges is the tool git_pending_changes. It works on a copy of the index, so the repository stays as it is.
func PendingChanges(ctx context.Context, p project.Project, _ struct{}) (*Changes, error) {
	if _, inGit := git.Root(p.Root); !inGit {
		return nil, errors.New(p.Root + " is not a git repository")
	}
	scratch, err := os.MkdirTemp("", "perclst-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	repo, err := git.Repo{Dir: p.Root}.Until(ctx).WithIndexCopy(scratch)
	if err != nil {
		return nil, err
	}
	repo, err = repo.WithObjects(scratch)
	if err != nil {
		return nil, err
	}
	entries, err := repo.Status()
	if err != nil {
		return nil, err
	}
	out := &Changes{Files: []string{}}
	var untracked strings.Builder
	for _, entry := range entries {
		switch {
		case entry.Tree == '!':
		case len(out.Files) == maxListed:
			out.Truncated = true
		default:
			out.Files = append(out.Files, fmt.Sprintf("%c%c %s", entry.Index, entry.Tree, entry.Path))
			if entry.Tree == '?' && !strings.HasSuffix(entry.Path, "/") {
				untracked.WriteString(entry.Path + "\x00")
			}
		}
	}
	if err := out.addDiff(repo, "--cached"); err != nil {
		return nil, err
	}
	if untracked.Len() > 0 {
		args := []string{"add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul"}
		if _, err := repo.Feed(untracked.String(), args...); err != nil {
			return nil, err
		}
	}
	return out, out.addDiff(repo)
}

func (out *Changes) addDiff(repo git.Repo, args ...string) error {
	cmd := repo.Command(slices.Concat([]string{"diff"}, git.PlainDiff, args)...)
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	readErr := out.readDiff(pipe)
	return errors.Join(readErr, cmd.Wait())
}

// readDiff adds as much of each file's diff as the bounds allow.
func (out *Changes) readDiff(from io.Reader) error {
	reader := bufio.NewReader(from)
	diff := []byte(out.Diff)
	room := 0 // for the current file
	atLineStart := true
	for {
		part, err := reader.ReadSlice('\n')
		if atLineStart && bytes.HasPrefix(part, []byte("diff --")) {
			room = min(maxFileDiff, maxDiff-len(diff))
		}
		if len(part) <= room {
			diff = append(diff, part...)
			room -= len(part)
		} else {
			out.Truncated = true
			if room > 0 {
				diff = append(diff, "[the rest of this file's diff is left out]\n"...)
			}
			room = 0
		}
		if errors.Is(err, io.EOF) {
			out.Diff = string(diff)
			return nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		atLineStart = err == nil
	}
}
