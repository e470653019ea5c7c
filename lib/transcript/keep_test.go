package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"perclst/lib/disk"
)

func stored(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.jsonl")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func mustKeep(t *testing.T, kept string, copies ...string) string {
	t.Helper()
	fullest, err := Keep(kept, copies)
	must(t, err)
	return fullest
}

// said is a prompt at a given second, whose text is its uuid.
func said(uuid, parent string, second int) string {
	return fmt.Sprintf(`{"timestamp":"2026-01-01T00:00:%02dZ",`, second) + user(uuid, parent, uuid)[1:]
}

func TestKeptCopyHoldsTheMostThatItEverSaw(t *testing.T) {
	whole, _ := generated(t, 1, 200<<10)
	rapid.Check(t, func(r *rapid.T) {
		theirs, kept := stored(t, ""), stored(t, "")
		longest := 0
		for _, size := range rapid.SliceOfN(rapid.IntRange(0, len(whole)), 1, 5).Draw(r, "sizes") {
			must(t, os.WriteFile(theirs, []byte(whole[:size]), 0o600))
			longest = max(longest, size)
			fullest := mustKeep(t, kept, theirs)
			if contentOf(t, kept) != whole[:longest] || contentOf(t, fullest) != whole[:longest] {
				r.Fatalf("the first %d bytes were not kept", longest)
			}
		}
	})
}

func TestKeepersAtOnceAppendEachByteOnce(t *testing.T) {
	whole, _ := generated(t, 2, 200<<10)
	theirs, kept := stored(t, ""), filepath.Join(t.TempDir(), "s.jsonl")
	writer, err := os.OpenFile(theirs, os.O_WRONLY, 0)
	must(t, err)
	defer writer.Close()
	var keepers sync.WaitGroup
	for at := 0; at < len(whole); at += 3000 {
		_, err := writer.WriteString(whole[at:min(len(whole), at+3000)])
		must(t, err)
		for range 3 {
			keepers.Go(func() {
				if _, err := Keep(kept, []string{theirs}); err != nil {
					t.Error(err)
				}
			})
		}
	}
	keepers.Wait()
	equal(t, contentOf(t, kept) == whole, true)
}

func TestKeepReadsNoMoreThanItMust(t *testing.T) {
	whole, _ := generated(t, 3, 300<<10)
	theirs, kept := stored(t, whole), filepath.Join(t.TempDir(), "s.jsonl")
	mustKeep(t, kept, theirs)
	equal(t, upToDate(kept, theirs), true)
	before, err := os.Stat(kept)
	must(t, err)

	// Damage in the middle of a grown file is beyond a reader's notice, but not beyond a resume's.
	damaged := whole[:100<<10] + strings.Repeat(" ", 100<<10) + whole[200<<10:]
	must(t, os.WriteFile(theirs, []byte(damaged+said("z", "", 1)), 0o600))
	equal(t, mustKeep(t, kept, theirs), theirs)
	after, err := os.Stat(kept)
	must(t, err)
	equal(t, os.SameFile(before, after) && upToDate(kept, theirs), true)
	must(t, Reinstate(kept, theirs, theirs))
	equal(t, contentOf(t, theirs) == whole+said("z", "", 1), true)
}

func TestTheFullestCopyWinsInAnyOrder(t *testing.T) {
	a, b, c := said("a", "", 1), said("b", "a", 2), said("c", "b", 3)
	stale, full := stored(t, a+b), stored(t, a+b+c)
	must(t, os.Chtimes(full, time.Time{}, time.Unix(1, 0)))
	for _, copies := range [][]string{{stale, full}, {full, stale}} {
		kept := stored(t, a)
		equal(t, mustKeep(t, kept, copies...), full)
		equal(t, contentOf(t, kept), a+b+c)
	}
}

func TestBranchesAreJoinedAndTheLaterResumes(t *testing.T) {
	a, early, late := said("a", "", 1), said("early", "a", 2), said("late", "a", 3)
	for _, ends := range [][2]string{{early, late}, {late, early}, {early + `{"uuid":"to`, late}} {
		kept, theirs := stored(t, a+ends[0]), stored(t, a+ends[1])
		equal(t, mustKeep(t, kept, theirs), kept)
		must(t, Reinstate(kept, kept, theirs))
		joined := strings.Replace(contentOf(t, theirs), `{"uuid":"to`+"\n", "", 1)
		equal(t, joined, a+early+late)
	}
}

func TestAnEditOfTheSameLengthStands(t *testing.T) {
	theirs, kept := stored(t, user("a", "", "XXXXXX")), stored(t, user("a", "", "secret"))
	equal(t, mustKeep(t, kept, theirs), theirs)
	must(t, Reinstate(kept, theirs, theirs))
	equal(t, contentOf(t, theirs)+contentOf(t, kept), user("a", "", "XXXXXX")+user("a", "", "secret"))
}

func TestSavedOutputIsNeverWrittenOutsideClaudesProjects(t *testing.T) {
	config, elsewhere := t.TempDir(), t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", config)
	const parent = "/00000000-0000-4000-8000-000000000000"
	for _, dir := range []string{elsewhere + "/a b/projects/p" + parent, config + "/projects/.." + parent} {
		kept := stored(t, user("a", "", "Full output saved to: "+dir+"/tool-results/x.txt\n"))
		must(t, disk.WriteFile(SideDir(kept)+"/tool-results/x.txt", []byte("output")))
		to := filepath.Join(config, "projects", "p", "s.jsonl")
		Remove(to)
		must(t, Reinstate(kept, kept, to))
		equal(t, contentOf(t, to), user("a", "", "Full output saved to: "+SideDir(to)+"/tool-results/x.txt\n"))
		equal(t, disk.Exists(dir), false)
	}
}
