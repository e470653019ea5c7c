package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"perclst/lib/event"
	"perclst/lib/run"
)

func briefCurate(a *app, _ []string, o *run.Options) error {
	a.Dir = a.Config.Checkout
	var drafts []string
	_ = fs.WalkDir(os.DirFS(a.Dir), "knowledge/draft", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name()[0] != '.' {
			drafts = append(drafts, path)
		}
		return nil // no folder, no drafts
	})
	if drafts != nil {
		o.Prompt = fmt.Sprintf("File these drafts: %q", drafts)
	}
	o.Judge = func(*event.Result) (err error) {
		for _, draft := range drafts {
			if content, readErr := os.ReadFile(filepath.Join(a.Dir, draft)); readErr == nil && len(bytes.TrimSpace(content)) == 0 {
				err = cmp.Or(err, os.Remove(filepath.Join(a.Dir, draft)))
			} else if readErr == nil {
				a.Log.Warn("draft_left", "%s is still a draft", draft)
			}
		}
		return err
	}
	return nil
}
