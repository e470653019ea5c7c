package content

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestFillGivesTheSameStateAndBorrowsWhatGitHas(t *testing.T) {
	linked := filepath.Join(t.TempDir(), "linked")
	p := newProject(t, "mkdir -p d/e; cp a d/e/twin; touch empty; ln -s a link; chmod 751 a; commit; echo new >d/new; "+
		"git worktree add -q --no-checkout "+linked)
	state := p.capture()
	files := must(p.store.Compare(State{}, state)).Edits
	written := must(p.store.Fill(t.Context(), linked, files))
	if p.store.reuse(written["a"].Object) {
		t.Error("a file that git has was copied into the store")
	}
	if got := must(p.store.Capture(t.Context(), linked, Options{})); got.ID != state.ID {
		t.Errorf("the states differ: %s", p.describe(must(p.store.Compare(state, got))))
	}
	if _, err := p.store.Unpack(t.Context(), linked, files); err == nil {
		t.Error("files were replaced")
	}
}

func TestUnpackFailsForAnyMissingObject(t *testing.T) {
	for _, name := range []string{"a", "b"} {
		p := newProject(t, "echo other >b; commit")
		files := must(p.store.Compare(State{}, p.capture())).Edits
		p.sh("rm -f .git/objects/$(git rev-parse HEAD:" + name + " | sed 's,..,&/,')")
		err := p.store.Require(t.Context(), files)
		if err == nil || !strings.Contains(err.Error(), `pruned a version of "`+name) {
			t.Errorf("Require without %s gave %v", name, err)
		}
		if _, err := p.store.Unpack(t.Context(), t.TempDir(), files); err == nil {
			t.Errorf("Unpack did without %s", name)
		}
	}
}
