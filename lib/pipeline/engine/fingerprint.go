package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/home"
)

const (
	maxWalked = 20_000  // files and folders, outside git
	maxHashed = 1 << 20 // a larger file goes by its size and time
)

var clockReading = regexp.MustCompile(
	`\d\d:\d\d:\d\d(\.\d+)?|\b\d+(\.\d+)? ?(ms|µs|ns|s|secs?|seconds)\b|duration_ms:? [\d.]+`)

// fingerprint is equal for two failures if nothing changed between them but the clock.
// It means nothing once ctx has ended.
func fingerprint(ctx context.Context, dir, failure string) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", clockReading.ReplaceAllString(failure, ""))
	describeTree(ctx, sum, dir, func(string) bool { return false })
	return string(sum.Sum(nil))
}

// describeTree writes the files of dir's work tree, or else of dir. It reports whether it got through them all.
func describeTree(ctx context.Context, w io.Writer, dir string, leaveOut func(path string) bool) (whole bool) {
	root, inGit := git.Root(dir)
	if inGit {
		if err := describeRepository(ctx, w, root, leaveOut); err == nil {
			return true
		}
	}
	return describeFolder(ctx, w, dir, leaveOut)
}

// describeRepository writes the committed tree, and each file that differs from it.
func describeRepository(ctx context.Context, w io.Writer, root string, leaveOut func(string) bool) error {
	repo := git.Repo{Dir: root}.Until(ctx)
	entries, err := repo.Status()
	if err != nil {
		return err
	}
	head, _ := repo.Run("rev-parse", "HEAD^{tree}") // none before the first commit
	fmt.Fprint(w, head)
	for _, entry := range entries {
		ignored := entry.Tree == '!'
		path := filepath.Join(root, entry.Path)
		if !ignored && ctx.Err() == nil && !leaveOut(path) {
			describeFile(w, path)
		}
	}
	return nil
}

// describeFolder writes the files below dir, except those of hidden folders, node_modules and perclst's home.
func describeFolder(ctx context.Context, w io.Writer, dir string, leaveOut func(string) bool) (whole bool) {
	ownHome, _ := home.Find() // the run has used it
	dir = disk.Real(dir)      // a walk does not enter a link
	walked := 0
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		walked++
		switch {
		case err != nil, path == dir:
		case walked > maxWalked, ctx.Err() != nil:
			return fs.SkipAll
		case !entry.IsDir():
			if !leaveOut(path) {
				describeFile(w, path)
			}
		case strings.HasPrefix(entry.Name(), "."), entry.Name() == "node_modules", disk.SamePath(path, string(ownHome)):
			return fs.SkipDir
		}
		return nil
	})
	return walked <= maxWalked
}

func describeFile(w io.Writer, path string) {
	fmt.Fprintf(w, "%q", path)
	info, err := os.Lstat(path)
	if err != nil {
		return
	}
	fmt.Fprint(w, info.Mode(), info.Size())
	if !info.Mode().IsRegular() || info.Size() > maxHashed {
		fmt.Fprint(w, info.ModTime().UnixNano())
		return
	}
	content, _ := os.ReadFile(path) // one that cannot be read goes by its size
	_, _ = w.Write(content)         // writing to a hash never fails
}
