package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perclst/lib/home"
)

// RemoveAbandoned removes the worktrees in dir, which no run will continue, once nobody has worked in any of them for
// age. Branches with commits stay. So do all the worktrees if one holds work that no merge could have carried.
func RemoveAbandoned(ctx context.Context, home home.Dir, dir string, age time.Duration) error {
	trees, err := worktreesIn(home, dir)
	if err != nil {
		return err
	}
	for _, tree := range trees {
		unused, err := tree.SaveAndJudge(ctx, age)
		if err != nil || !unused {
			return err
		}
	}
	for _, tree := range trees {
		if _, err := tree.Remove(); err != nil {
			return err
		}
	}
	_ = os.Remove(dir) // it stays if it holds anything else
	return nil
}

// worktreesIn returns the recorded worktrees in dir, newest first, so that each comes before the one it was made from.
func worktreesIn(home home.Dir, dir string) ([]*Worktree, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var trees []*Worktree
	for _, entry := range entries {
		name, isRecord := strings.CutSuffix(entry.Name(), recordSuffix)
		if !isRecord {
			continue
		}
		tree, err := OpenRecorded(home, filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	slices.SortFunc(trees, func(a, b *Worktree) int { return b.record.StartedAt.Compare(a.record.StartedAt) })
	return trees, nil
}

// SaveAndJudge reports whether the worktree may go. Saving renews the record if someone has worked in the folder.
func (w *Worktree) SaveAndJudge(ctx context.Context, age time.Duration) (unused bool, err error) {
	if w.Checkout == "" || !holdsGitEntry(w.Checkout) {
		return false, nil // the repository may be on a disk that is not mounted
	}
	if w.hasFolder() {
		if w.checkFolder() != nil {
			return false, nil
		}
		if err := w.Save(ctx); err != nil {
			return false, err
		}
		if w.last.stranded != nil {
			return false, nil
		}
	}
	info, err := os.Stat(w.recordPath())
	if err != nil {
		return false, err
	}
	return time.Since(info.ModTime()) >= age, nil
}
