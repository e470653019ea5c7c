package content

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"perclst/lib/home"
)

// project is a repository with a store.
type project struct {
	*testing.T
	home  home.Dir
	root  string
	store *Store
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newProject(t *testing.T, script string) *project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	p := &project{T: t, home: home.Dir(t.TempDir()), root: t.TempDir()}
	p.sh("git init -q; echo one >a; " + script)
	p.store = must(Open(p.home, p.root))
	t.Cleanup(func() { p.store.Close() })
	return p
}

func (p *project) sh(script string) {
	p.Helper()
	const commit = "umask 022; " +
		"commit() { git add -A; git -c user.name=a -c user.email=a@example.com commit -qm x \"$@\"; }; "
	cmd := exec.Command("sh", "-ec", commit+script)
	cmd.Dir = p.root
	if output, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("%s: %v: %s", script, err, output)
	}
}

func (p *project) capture() State {
	return must(p.store.Capture(p.Context(), p.root, Options{MaxFile: 1000}))
}

func (p *project) show(v Version) string {
	if v.Kind == Absent {
		return "-"
	}
	blob := must(p.store.Open(v.Object))
	defer blob.Close()
	return fmt.Sprintf("%o:%q", v.Mode, must(io.ReadAll(blob)))
}

func (p *project) describe(d Difference) string {
	var lines []string
	for _, e := range d.Edits {
		lines = append(lines, e.Path+" "+p.show(e.Before)+" "+p.show(e.After))
	}
	for _, u := range d.Hidden {
		lines = append(lines, u.Path+" "+string(u.Reason))
	}
	return strings.Join(lines, "; ")
}

func TestCaptureSeesTheDisk(t *testing.T) {
	const edited = `a 644:"one\n" 644:"two\n"`
	for name, c := range map[string]struct{ before, change, want string }{
		"no commit yet":    {"", "echo two >a", edited},
		"assume-unchanged": {"commit; git update-index --assume-unchanged a", "echo two >a", edited},
		"skip-worktree":    {"commit; git update-index --skip-worktree a", "echo two >a", edited},
		"ignoreStat":       {"git config core.ignoreStat true; commit", "echo two >a", edited},
		"same time":        {"touch -t 202001010000 a; commit", "echo two >a; touch -t 202001010000 a", edited},
		"sha256":           {"rm -rf .git; git init -q --object-format=sha256; commit", "echo two >a", edited},
		"filemode":         {"git config core.filemode false; commit", "chmod 700 a", `a 644:"one\n" 700:"one\n"`},
		"private":          {"chmod 600 a; commit", "rm a", `a 600:"one\n" -`},
		"link":             {"commit", "ln -sf b a", `a 644:"one\n" 0:"b"`},
		"folder for file":  {"commit", "rm a; mkdir -p a/b; touch a/b/c", `a 644:"one\n" -; a/b/c - 644:""`},
		"odd names":        {"commit", "touch ':(top)*' 'x\ny'", ":(top)* - 644:\"\"; x\ny - 644:\"\""},
		"line ends": {
			`git config core.autocrlf true; printf 'x\r\n' >a; commit; git config core.safecrlf true`,
			"echo x >a", `a 644:"x\r\n" 644:"x\n"`,
		},
		"filter": {
			"echo 'a filter=f' >.gitattributes; git config filter.f.clean 'grep -v OUT'; echo OUT >>a; commit",
			"rm a", `a 644:"one\nOUT\n" -`,
		},
		"untracked":           {"commit", "git rm -q --cached a", ""},
		"becomes ignored":     {"commit", "git rm -q --cached a; echo a >.git/info/exclude", "a ignored"},
		"tracked and ignored": {"commit; echo a >.git/info/exclude", "echo two >a", edited},
		"no longer ignored": {
			"echo d/ >.git/info/exclude; mkdir d; touch d/f", "rm .git/info/exclude", "d/ ignored; d/f ignored",
		},
		"beside ignored": {"echo '*.o' >.git/info/exclude; mkdir d; touch d/f.o", "touch d/g", `d/g - 644:""`},
		"nested":         {"mkdir d; touch d/f", "git init -q d", "d/ repository; d/f repository"},
		"sparse":         {"mkdir d; touch d/f; commit", "git sparse-checkout set --cone other", "d/f sparse"},
		"large":          {"commit", "seq 1000 >a", "a large"},
		"pipe":           {"commit", "mkfifo p", "p unreadable"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.before)
			time.Sleep(25 * time.Millisecond) // so that the stamps are remembered
			before := p.capture()
			p.sh(c.change)
			after := must(p.store.Capture(t.Context(), p.root, Options{MaxFile: 1000, Since: before}))
			if got := p.describe(must(p.store.Compare(before, after))); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if afresh := p.capture(); afresh.ID != after.ID {
				t.Error("a capture that knows no earlier one gives another state")
			}
		})
	}
}

func TestAStateIsSortedByPath(t *testing.T) {
	p := newProject(t, "mkdir d d-1 d0 out; touch d/f d.go d-1/f d0/f out/f out.go; echo out/ >.gitignore; git add d0")
	var paths []string
	for _, e := range p.capture().seen.entries {
		paths = append(paths, e.path)
	}
	if got := strings.Join(paths, " "); got != ".gitignore a d-1/f d.go d/f d0/f out.go out/" {
		t.Errorf("got %s", got)
	}
}

func TestOwnFoldersAreLeftOut(t *testing.T) {
	p := newProject(t, "mkdir .claude; touch .claude/t .claude.json")
	t.Setenv("HOME", p.root)
	p.store = must(Open(home.Dir(filepath.Join(p.root, ".perclst")), p.root))
	want := `a - 644:"one\n"; .claude.json own; .claude/ own; .perclst/ own`
	if got := p.describe(must(p.store.Compare(State{}, p.capture()))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestKeptContentOutlivesTheRepository(t *testing.T) {
	p := newProject(t, "echo other >b; commit")
	before := p.capture()
	p.sh("echo two >a; rm b")
	edits := must(p.store.Compare(before, p.capture())).Edits
	if err := p.store.Keep(t.Context(), edits[:1]); err != nil {
		t.Fatal(err)
	}
	p.sh("rm -rf .git")
	if patch := must(p.store.Patch(t.Context(), edits[:1], true)); !strings.HasSuffix(patch, "-one\n+two\n") {
		t.Errorf("the patch is %q", patch)
	}
	err := p.store.Keep(t.Context(), edits)
	if err == nil || !strings.Contains(err.Error(), `pruned a version of "b"`) {
		t.Errorf("a missing object gave %v", err)
	}
}

func TestCollectKeepsWhatIsHeldOrInUse(t *testing.T) {
	p := newProject(t, "")
	held := p.capture()
	owner := t.TempDir()
	if err := p.store.Hold(owner, held); err != nil {
		t.Fatal(err)
	}
	p.sh("echo two >a")
	loose := p.capture()
	if freed := must(Collect(p.home)); freed != 0 {
		t.Errorf("%d bytes of a store in use were removed", freed)
	}
	p.store.Close()
	must(Collect(p.home))
	if _, err := p.store.Unseen(State{ID: loose.ID}); err == nil {
		t.Error("a state that nothing holds is kept")
	}
	if got := p.describe(must(p.store.Compare(State{}, held))); got != `a - 644:"one\n"` {
		t.Errorf("the held state is %s", got)
	}
	os.Remove(owner)
	must(Collect(p.home))
	if left := must(os.ReadDir(p.home.Content())); len(left) != 0 {
		t.Errorf("%v is left", left)
	}
}

func TestWorktreesShareAStore(t *testing.T) {
	linked := filepath.Join(t.TempDir(), "linked")
	p := newProject(t, "commit; git worktree add -q "+linked)
	other := must(Open(p.home, linked))
	defer other.Close()
	state := must(other.Capture(t.Context(), linked, Options{}))
	if other.dir != p.store.dir || state.ID != p.capture().ID {
		t.Errorf("the stores are %s and %s", other.dir, p.store.dir)
	}
}
