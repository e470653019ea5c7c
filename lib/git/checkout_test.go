package git

import (
	"path/filepath"
	"testing"

	"perclst/lib/disk"
)

func TestOnlyARegisteredWorktreeHasAMainCheckout(t *testing.T) {
	root := disk.Real(t.TempDir())
	for name, content := range map[string]string{
		"main/.git/worktrees/tree/gitdir": root + "/tree/.git\n",
		"tree/.git":                       "gitdir: ../main/.git/worktrees/tree\n",
		"copy/.git":                       "gitdir: ../main/.git/worktrees/tree\n",
	} {
		if err := disk.WriteFile(filepath.Join(root, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	for from, want := range map[string]string{"main": "main", "tree": "main", "copy": "copy"} {
		if got := MainCheckout(filepath.Join(root, from)); got != filepath.Join(root, want) {
			t.Errorf("%s: got %s, want %s", from, got, want)
		}
	}
}
