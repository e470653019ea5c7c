package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/git"
)

const linkMode = "120000"

// side is one of the three versions of the files that a merge concerns.
type side map[string]content.Version

// mergeThreeWays has git merge a worktree's edits with the checkout's. It gets the exact bytes, and only those of
// the files concerned, so the size of the checkout does not matter.
func (j *joiner) mergeThreeWays(ctx context.Context, w *Worktree, edits []content.Edit) error {
	base, ours, theirs := side{}, side{}, side{}
	mayBeRenamed := false
	for _, edit := range edits {
		base[edit.Path] = edit.Before
		ours[edit.Path] = j.edits[edit.Path].After
		theirs[edit.Path] = edit.After
		if edit.Before.Kind != content.Absent && ours[edit.Path].Kind == content.Absent {
			mayBeRenamed = true
		}
	}
	if mayBeRenamed || j.marks {
		added, err := j.addedSince(ctx, w.record.Base)
		if err != nil {
			return err
		}
		maps.Copy(ours, added)
	}

	result, err := j.mergeSides(ctx, base, ours, theirs)
	if err != nil {
		return err
	}
	if len(result.conflicts) > 0 && !j.marks {
		return j.conflictIn(w, result.conflicts)
	}
	for name, version := range result.files {
		if version.Kind == content.File {
			version.Mode = result.modeOf(w, name, base, ours, theirs)
		}
		j.edits[name] = content.Edit{Path: name, Before: j.edits[name].Before, After: version}
	}
	return j.mark(result, ours, theirs)
}

// threeWay is what git made of three sides.
type threeWay struct {
	conflicts []string
	// ourCommit and theirCommit are what git calls the sides, in markers and in the names of files that it moves aside.
	ourCommit, theirCommit string
	// files have no mode where git changed them.
	files side
	// ourRenames and theirRenames give the old path of a renamed file.
	ourRenames, theirRenames map[string]string
}

// modeOf joins the permissions of a merged file, which may have another name on each side.
func (t *threeWay) modeOf(w *Worktree, name string, base, ours, theirs side) fs.FileMode {
	origin := cmp.Or(t.ourRenames[name], t.theirRenames[name], name)
	our, their := ours.fileAt(name, origin), theirs.fileAt(name, origin)
	switch {
	case their.Kind != content.File:
		return our.Mode
	case our.Kind != content.File:
		return their.Mode
	default:
		return w.takeMode(our.Mode, content.Edit{Path: name, Before: base[origin], After: their})
	}
}

// fileAt returns a file under its merged name, or else under the one that it had.
func (s side) fileAt(name, origin string) content.Version {
	if s[name].Kind == content.File {
		return s[name]
	}
	return s[origin]
}

func (j *joiner) mergeSides(ctx context.Context, base, ours, theirs side) (*threeWay, error) {
	scratch, err := j.home.MakeScratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	repo, err := j.scratchRepo(ctx, scratch)
	if err != nil {
		return nil, err
	}
	baseCommit, err := base.commit(repo)
	if err != nil {
		return nil, err
	}
	ourCommit, err := ours.commit(repo, baseCommit)
	if err != nil {
		return nil, err
	}
	theirCommit, err := theirs.commit(repo, baseCommit)
	if err != nil {
		return nil, err
	}
	merged, conflicts, err := repo.MergeCommits(ourCommit, theirCommit)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 && !j.marks {
		return &threeWay{conflicts: conflicts}, nil
	}
	differences, err := repo.Differences("diff-tree", ourCommit, merged)
	if err != nil {
		return nil, err
	}
	result := &threeWay{conflicts: conflicts, ourCommit: ourCommit, theirCommit: theirCommit, files: maps.Clone(ours)}
	for _, difference := range differences {
		result.files[difference.Path], err = j.keepMerged(repo, difference, theirs[difference.Path])
		if err != nil {
			return nil, err
		}
	}
	result.ourRenames, err = repo.Renames(baseCommit, ourCommit)
	if err != nil {
		return nil, err
	}
	result.theirRenames, err = repo.Renames(baseCommit, theirCommit)
	return result, err
}

// addedSince returns the files that the checkout has gained since a state, among which git looks for a renamed one.
func (j *joiner) addedSince(ctx context.Context, base content.State) (side, error) {
	now, err := j.store.Capture(ctx, j.root, content.Options{})
	if err != nil {
		return nil, err
	}
	diff, err := j.store.Compare(base, now)
	if err != nil {
		return nil, err
	}
	added := side{}
	for name, edit := range j.edits {
		if edit.Before.Kind == content.Absent {
			added[name] = edit.After
		}
	}
	for _, edit := range diff.Edits {
		if edit.Before.Kind != content.Absent || isStaged(edit.Path) {
			continue
		}
		added[edit.Path], err = j.load(edit.Path)
		if err != nil {
			return nil, err
		}
	}
	return added, nil
}

// scratchRepo is the checkout with an index and new objects in scratch. It reads the store's objects too.
func (j *joiner) scratchRepo(ctx context.Context, scratch string) (git.Repo, error) {
	objects := filepath.Join(scratch, "objects")
	alternates := filepath.Join(objects, "info", "alternates")
	if err := disk.WriteFile(alternates, []byte(j.store.ObjectsDir()+"\n")); err != nil {
		return git.Repo{}, err
	}
	repo := git.Repo{Dir: j.root}.Until(ctx)
	return repo.With("GIT_INDEX_FILE=" + filepath.Join(scratch, "index")).WithObjects(objects)
}

// commit leaves permissions out, since git knows too few of them.
func (s side) commit(repo git.Repo, parents ...string) (string, error) {
	var entries strings.Builder
	for name, version := range s {
		switch version.Kind {
		case content.File:
			fmt.Fprintf(&entries, "100644 %s\t%s\x00", version.Object, name)
		case content.Link:
			fmt.Fprintf(&entries, "%s %s\t%s\x00", linkMode, version.Object, name)
		}
	}
	if _, err := repo.Run("read-tree", "--empty"); err != nil {
		return "", err
	}
	_, err := repo.Feed(entries.String(), "-c", "core.ignoreCase=false", "-c", "core.protectNTFS=false",
		"update-index", "-z", "--index-info")
	if err != nil {
		return "", err
	}
	tree, err := repo.Run("write-tree")
	if err != nil {
		return "", err
	}
	return repo.CommitTree(tree, "Side", parents...)
}

// keepMerged returns a path's merged version without its mode, and sees that the store has its bytes.
func (j *joiner) keepMerged(repo git.Repo, merged git.Difference, theirs content.Version) (content.Version, error) {
	if merged.NewObject == "" {
		return content.Version{}, nil
	}
	version := content.Version{Kind: content.File, Object: merged.NewObject}
	if merged.NewMode == linkMode {
		version.Kind = content.Link
	}
	if version.Object == theirs.Object {
		return version, nil
	}
	data, err := repo.Command("cat-file", "blob", version.Object).Output()
	if err != nil {
		return version, fmt.Errorf("reading the merged %s: %w", merged.Path, err)
	}
	version.Object, err = j.store.Add(data)
	return version, err
}
