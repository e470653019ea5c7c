package tools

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
)

// Bounds on the diff. One generated file must not crowd out the rest, and claude takes 25,000 tokens from a tool.
const (
	maxDiff     = 48 << 10
	maxFileDiff = 12 << 10
	maxListed   = 300
)

type changesOutput struct {
	Files     []string `json:"files"` // as git status --short
	Truncated bool     `json:"truncated"`
	Diff      string   `json:"diff"`
}

func (s *Server) pendingChanges(ctx context.Context, _ struct{}) (*changesOutput, error) {
	if _, inGit := git.Root(s.root); !inGit {
		return nil, errors.New(s.root + " is not a git repository")
	}
	scratch, err := os.MkdirTemp("", "perclst-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	repo, err := git.Repo{Dir: s.root}.Until(ctx).WithIndexCopy(scratch)
	if err == nil {
		repo, err = repo.WithObjects(scratch)
	}
	if err != nil {
		return nil, err
	}
	entries, err := repo.Status()
	if err != nil {
		return nil, err
	}
	out := &changesOutput{Files: []string{}}
	var untracked strings.Builder
	for _, entry := range entries {
		switch {
		case entry.Tree == '!':
		case len(out.Files) == maxListed:
			out.Truncated = true
		default:
			if out.Files = append(out.Files, fmt.Sprintf("%c%c %s", entry.Index, entry.Tree, entry.Path)); entry.Tree == '?' && !strings.HasSuffix(entry.Path, "/") {
				untracked.WriteString(entry.Path + "\x00")
			}
		}
	}
	if err := out.addDiff(repo, "--cached"); err != nil {
		return nil, err
	}
	if untracked.Len() > 0 {
		if _, err := repo.Feed(untracked.String(), "add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
			return nil, err
		}
	}
	return out, out.addDiff(repo)
}

func (out *changesOutput) addDiff(repo git.Repo, args ...string) error {
	cmd := repo.Command(slices.Concat([]string{"diff"}, git.PlainDiff, args)...)
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	diff, room := []byte(out.Diff), 0
	for reader, fresh := bufio.NewReader(pipe), true; ; {
		part, err := reader.ReadSlice('\n')
		if fresh && bytes.HasPrefix(part, []byte("diff --")) {
			room = min(maxFileDiff, maxDiff-len(diff))
		}
		if len(part) <= room {
			diff, room = append(diff, part...), room-len(part)
		} else if out.Truncated = true; room > 0 {
			diff, room = append(diff, "[the rest of this file's diff is left out]\n"...), 0
		}
		if fresh = err == nil; errors.Is(err, io.EOF) {
			out.Diff = string(diff)
			return cmd.Wait()
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return errors.Join(err, cmd.Wait())
		}
	}
}
