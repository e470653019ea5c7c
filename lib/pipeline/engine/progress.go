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

// Outside git, the work tree is what these bounds let a walk see.
const (
	maxWalked = 20_000
	maxHashed = 1 << 20 // a larger file goes by its size and time
)

// fingerprint is equal for two failures if nothing changed between them but the clock.
// It means nothing once ctx has ended.
func fingerprint(ctx context.Context, dir, failure string) string {
	clocks := regexp.MustCompile(`\d\d:\d\d:\d\d(\.\d+)?|\b\d+(\.\d+)? ?(ms|µs|ns|s|secs?|seconds)\b|duration_ms:? [\d.]+`)
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", clocks.ReplaceAllString(failure, ""))
	if root, inGit := git.Root(dir); inGit {
		repo := git.Repo{Dir: root}.Until(ctx)
		if entries, err := repo.Status(); err == nil {
			head, _ := repo.Run("rev-parse", "HEAD^{tree}") // none before the first commit
			fmt.Fprint(sum, head)
			for _, entry := range entries {
				if entry.Tree != '!' && ctx.Err() == nil {
					describeFile(sum, filepath.Join(root, entry.Path))
				}
			}
			return string(sum.Sum(nil))
		}
	}
	walked := 0
	home, _ := home.Find() // the run has used it
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch walked++; {
		case err != nil:
		case walked > maxWalked, ctx.Err() != nil:
			return fs.SkipAll
		case !entry.IsDir():
			describeFile(sum, path)
		case path != dir && (disk.SamePath(path, string(home)) || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		return nil
	})
	return string(sum.Sum(nil))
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
	} else if content, err := os.ReadFile(path); err == nil {
		_, _ = w.Write(content) // a hash takes all
	}
}
