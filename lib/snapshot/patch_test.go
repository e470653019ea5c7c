package snapshot

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStore(t *testing.T) *Store {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	root := t.TempDir()
	must(exec.Command("git", "init", "-q", root).Output())
	return Open(t.TempDir(), "family", root)
}

// scribble changes two files in ways whose patches are hard to tell apart.
func scribble(s *Store, random *rand.Rand) {
	names := []string{"a", "a b/a", "diff --git a", "line\nbreak", "新", "\xff"}
	scripts := []string{
		`echo more >>"$1"`, `rm -f "$1"`, `rm -f "$1"; ln -s nowhere "$1"`, `rm -f "$1"; : >"$1"`, `touch "$1"; chmod +x "$1"`,
		`printf '\0\0%s' $$ >"$1"`, `printf '\ndiff --git a/a b/a\nGIT binary patch\nno end' >>"$1"`, `seq 3000 >"$1"; printf '\0\0' >>"$1"`,
	}
	for range 2 {
		cmd := exec.Command("sh", "-c", `mkdir -p "a b"; `+scripts[random.IntN(len(scripts))], "sh", names[random.IntN(len(names))])
		cmd.Dir = s.Root
		_ = cmd.Run() // a file system may refuse a name
	}
}

func TestRecordedDifferencesSayWhatGitWould(t *testing.T) {
	s, random := newStore(t), rand.New(rand.NewPCG(1, 2))
	var turns []Turn
	for i := range 25 {
		if i%5 == 4 {
			scribble(s, random) // someone else, between two turns
		}
		turn := Turn{Before: must(s.Take())}
		scribble(s, random)
		turn.After = must(s.Take())
		turns = append(turns, turn)
		want, _, err := s.Changes(turns[i:])
		s.Record(turn)
		if got, _, _ := s.Changes(turns[i:]); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("turn %d: recorded %v, but git says %v (%v)", i, got, want, err)
		}
		for _, span := range [][]Turn{turns[i:], turns[max(0, i-2):]} {
			changes, _, err := s.Changes(span)
			if binary := i%3 > 0; err != nil || len(changes) > 0 && must(s.Patch(span, changes, binary)) != must(s.patchOf(changes, binary)) {
				t.Fatalf("turn %d: got %q, want %q (%v)", i, must(s.Patch(span, changes, binary)), must(s.patchOf(changes, binary)), err)
			}
		}
	}
}

func TestARecordedTurnNeedsNoGit(t *testing.T) {
	s := newStore(t)
	turns := []Turn{{Before: must(s.Take())}}
	if err := os.WriteFile(filepath.Join(s.Root, "f"), []byte("new\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	turns[0].After = must(s.Take())
	for range 50 { // on a busy machine git may run out of patience
		if s.Record(turns[0]); s.recorded(turns[0].Before.Tree, turns[0].After.Tree) != "" {
			break
		}
	}
	t.Setenv("PATH", "")
	changes, _, err := s.Changes(turns)
	const want = "diff --git a/f b/f\nnew file mode 100644\nindex 0000000..3e75765\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+new\n"
	if got := must(s.Patch(turns, changes, true)); err != nil || got != want {
		t.Errorf("got %q (%v)", got, err)
	}
}

func TestAPlanFailsOnceGitHasPrunedWhatItNeeds(t *testing.T) {
	s := newStore(t)
	t.Setenv("GIT_DIFF_OPTS", "-u0")
	sh := func(script string) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = s.Root
		must(cmd.Output())
	}
	sh("echo old >f; git add f")
	turns := []Turn{{Before: must(s.Take())}}
	sh("echo new >>f")
	turns[0].After = must(s.Take())
	s.Record(turns[0])
	if patch := must(s.Patch(turns, must(s.PlanUndo(turns)).Files, true)); !strings.HasSuffix(patch, "\n old\n+new\n") {
		t.Errorf("got %q", patch)
	}
	sh("git add f; git prune --expire=now")
	if _, err := s.PlanUndo(turns); err == nil || !strings.Contains(err.Error(), "pruned") {
		t.Errorf("got %v", err)
	}
}
