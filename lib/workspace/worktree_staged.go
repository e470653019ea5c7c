package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/content"
	"perclst/lib/git"
)

// keepStaged stores what the index holds beyond the commit head. A staged deletion is a file with no version.
func (w *Worktree) keepStaged(ctx context.Context, store *content.Store, head string) (*extras, error) {
	staged := &extras{}
	if head == "" {
		return staged, nil
	}
	repo := git.Repo{Dir: w.Dir}.Until(ctx)
	const notUnmerged = "--diff-filter=u"
	differences, err := repo.Differences("diff-index", "--cached", "--ita-invisible-in-index", notUnmerged, head)
	if err != nil {
		return nil, err
	}
	for _, difference := range differences {
		if difference.OldMode != git.GitlinkMode && difference.NewMode != git.GitlinkMode {
			staged.Files = append(staged.Files, extraFile{difference.Path, versionInGit(difference)})
		}
	}
	return staged, store.Keep(ctx, staged.edits())
}

// restage gives a new index what was staged at the last Save.
func (w *Worktree) restage(ctx context.Context, store *content.Store) error {
	staged, err := loadExtras(store, w.record.Staged)
	if err != nil || len(staged.Files) == 0 {
		return err
	}
	var objects, entries strings.Builder
	for _, file := range staged.Files {
		if file.Version.Kind == content.Absent {
			fmt.Fprintf(&entries, "0 %s\t%s\x00", strings.Repeat("0", len(w.record.Start)), file.Path)
			continue
		}
		fmt.Fprintln(&objects, file.Version.Object)
		fmt.Fprintf(&entries, "%s %s\t%s\x00", file.Version.GitMode(), file.Version.Object, file.Path)
	}
	if err := w.giveToGit(ctx, store, objects.String()); err != nil {
		return err
	}
	_, err = git.Repo{Dir: w.Dir}.Until(ctx).Feed(entries.String(), "update-index", "-z", "--index-info")
	return err
}

// giveToGit copies objects, one on each line, to the user's repository, whose gc may have pruned them.
func (w *Worktree) giveToGit(ctx context.Context, store *content.Store, objects string) error {
	scratch, err := w.home.MakeScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	prefix := filepath.Join(scratch, "staged")
	name, err := store.Repo(ctx).Feed(objects, "pack-objects", "--quiet", "--window=0", prefix)
	if err != nil {
		return err
	}
	pack, err := os.Open(prefix + "-" + name + ".pack")
	if err != nil {
		return err
	}
	defer pack.Close()
	unpack := git.Repo{Dir: w.Checkout}.Command("unpack-objects", "-q")
	unpack.Stdin = pack
	if err := unpack.Run(); err != nil {
		return fmt.Errorf("git unpack-objects: %w", err)
	}
	return nil
}
