package shortcut

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"perclst/lib/event"
	"perclst/lib/run"
)

func briefCurate(env run.Env, _ []string) (*brief, error) {
	drafts := findDrafts(env.Dir)
	if drafts == nil {
		return nil, nil
	}
	return &brief{
		prompt: fmt.Sprintf("File these drafts: %q", drafts),
		judge:  func(*event.Result) error { return removeFiledDrafts(env, drafts) },
	}, nil
}

// findDrafts returns paths relative to root.
func findDrafts(root string) []string {
	var drafts []string
	_ = fs.WalkDir(os.DirFS(root), "knowledge/draft", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name()[0] != '.' {
			drafts = append(drafts, path)
		}
		return nil // without the folder there are no drafts
	})
	return drafts
}

// removeFiledDrafts removes the drafts that the agent emptied. It has no tool to remove a file itself.
func removeFiledDrafts(env run.Env, drafts []string) error {
	var failures []error
	for _, draft := range drafts {
		path := filepath.Join(env.Dir, draft)
		content, err := os.ReadFile(path)
		if err != nil {
			continue // it is gone already, or cannot be shown to be empty
		}
		if len(bytes.TrimSpace(content)) > 0 {
			env.Log.Warn("draft_left", "%s is still a draft", draft)
			continue
		}
		if err := os.Remove(path); err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
