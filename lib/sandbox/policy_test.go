package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perclst/lib/disk"
	"perclst/lib/home"
)

// machine is a home, a repository, and a worktree of perclst's.
type machine struct {
	*testing.T
	root, project, worktree string
	store                   home.Dir
}

func newMachine(t *testing.T) machine {
	root := disk.Real(t.TempDir())
	m := machine{T: t, root: root, project: root + "/project", store: home.Dir(root + "/home/.perclst")}
	m.worktree = m.store.Workspaces() + "/w"
	t.Setenv("HOME", root+"/home")
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	m.sh(root, nil, `mkdir -p home/.ssh project out && printf '[user]\nname=T\nemail=t@example.invalid' >home/.gitconfig
		cd project && git init -q -b main && git commit -q --allow-empty -m first
		git worktree add -q -b perclst/w `+m.worktree)
	return m
}

func (m machine) sh(dir string, env []string, script string) string {
	m.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = env
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

func (m machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) policy(dir string, grants Grants) *Policy {
	m.Helper()
	policy, err := New(m.store, dir, grants)
	m.must(err)
	return policy
}

// asAgent runs a script in the worktree with the sandbox's environment, though nothing confines it.
func (m machine) asAgent(script string) (*Policy, string) {
	m.Helper()
	policy := m.policy(m.worktree, Grants{})
	m.must(policy.Prepare(m.Context()))
	return policy, m.sh(m.worktree, policy.Environ(os.Environ()), script)
}

func (m machine) expect(dir, script, want string) {
	m.Helper()
	if got := m.sh(dir, nil, script); got != want {
		m.Fatalf("%s: got %q, want %q", script, got, want)
	}
}

func TestAccess(t *testing.T) {
	m := newMachine(t)
	m.sh(m.worktree, nil, "ln -s ~/.ssh keys; ln -s "+m.root+"/nowhere dangling; ln -s loop loop")
	policy := m.policy(m.worktree, Grants{AllowWrite: []string{m.root + "/out"}})
	for path, want := range map[string][2]bool{ // read, write
		m.worktree + "/new/file":            {true, true},
		m.root + "/out/file":                {true, true},
		policy.Temp + "/file":               {true, true},
		policy.Bin + "/git":                 {true, false},
		m.root + "/outside":                 {true, false},
		m.worktree + "/dangling":            {true, false},
		m.worktree + "/.git":                {true, false},
		m.worktree + "/.perclst/config":     {true, false},
		m.project + "/.git/refs/heads/main": {true, false},
		m.root + "/home/.claude/skills/s":   {true, false},
		m.worktree + "2/file":               {false, false},
		m.worktree + "/keys/id":             {false, false},
		m.worktree + "/keys/../.netrc":      {false, false},
		m.worktree + "/loop":                {false, false},
		m.store.Config():                    {false, false},
		"/proc/self/environ":                {false, false},
	} {
		if got := [2]bool{policy.MayRead(path), policy.MayWrite(path)}; got != want {
			t.Errorf("%s: read and write are %v, want %v", path, got, want)
		}
	}
	if policy.MaySearch(m.root) || !policy.MaySearch(m.worktree) {
		t.Error("a search must be refused exactly where it would meet what is hidden")
	}
}

func TestDomains(t *testing.T) {
	grants, err := Grants{AllowDomains: []string{"Example.COM.", "*.example.org"}}.Clean("/")
	if err != nil {
		t.Fatal(err)
	}
	policy := Policy{Domains: grants.AllowDomains}
	for host, want := range map[string]bool{
		"example.com": true, "a.b.example.org": true,
		"a.example.com": false, "example.org": false, "badexample.org": false, "": false,
	} {
		if policy.MayReach(host) != want {
			t.Errorf("MayReach(%q) is not %t", host, want)
		}
	}
	for _, bad := range []string{"", "*", "*.com", "example.com:443", "https://example.com", "a b"} {
		if _, err := (Grants{AllowDomains: []string{bad}}).Clean("/"); err == nil {
			t.Errorf("%q was taken for a host", bad)
		}
	}
}

func TestSecretsAreLeftOut(t *testing.T) {
	env := new(Policy).Environ([]string{"GH_TOKEN=x", "DB_PASSWORD=x", "OPENAI_API_KEY=x", "TOKENIZERS=1", "KEYMAP=1"})
	if !slices.Equal(env[:len(env)-1], []string{"TOKENIZERS=1", "KEYMAP=1"}) {
		t.Errorf("got %q", env)
	}
}

func TestCommitsReachTheBranchOnlyWhenCollected(t *testing.T) {
	m := newMachine(t)
	m.asAgent(`echo a >a; git add a; git commit -qm a
		git checkout -qb side; git commit -q --allow-empty -m aside; git checkout -q -; git branch -D main`)
	m.expect(m.project, "git log --all --format=%s", "first")

	m.must(CollectCommits(t.Context(), m.store, m.worktree))
	m.expect(m.worktree, "git log --format=%s; git status --porcelain", "a first")
	m.expect(m.project, "git log -1 --format=%s --branches='perclst/w-*'; git log --format=%s main", "aside first")
}

func TestTheUsersCommitInAWorktreeIsKept(t *testing.T) {
	m := newMachine(t)
	policy, _ := m.asAgent("git commit -q --allow-empty -m agent")
	m.sh(m.worktree, nil, "git commit -q --allow-empty -m user")
	m.must(policy.Collect(t.Context()))
	m.expect(m.worktree, "git log -1 --format=%s; git log -1 --format=%s --branches='perclst/w-*'", "user agent")
	if _, log := m.asAgent("git log --format=%s"); log != "user first" {
		t.Errorf("the agent then sees %q", log)
	}
}

func TestNoLinkLeadsAWriteOutOfThePrivateRepository(t *testing.T) {
	m := newMachine(t)
	m.asAgent(`cd "$(git rev-parse --git-dir)"; rm -rf info; ln -s ` + m.root + "/out info")
	_ = m.policy(m.worktree, Grants{}).Prepare(t.Context()) // it may refuse
	m.expect(m.root, "ls out", "")
}

func TestOnlyWhatIsUnusedIsRemoved(t *testing.T) {
	m := newMachine(t)
	policy := m.policy(m.project, Grants{})
	m.must(policy.Prepare(t.Context()))
	m.must(os.WriteFile(filepath.Join(m.project, ".bashrc"), nil, 0o444))
	m.must(os.WriteFile(filepath.Join(m.project, ".profile"), nil, 0o644))
	_, err := RemoveUnused(m.store, 0)
	m.must(err)
	if !disk.Exists(policy.Temp) {
		t.Fatal("a sandbox was removed while it was in use")
	}
	m.must(policy.Collect(t.Context()))
	m.expect(m.project, "git status --porcelain", "?? .profile")
	_, err = RemoveUnused(m.store, 0)
	m.must(err)
	if disk.Exists(policy.Own) {
		t.Error("an unused sandbox was kept")
	}
}

func FuzzParseRefs(f *testing.F) {
	f.Add("# pack-refs\n" + strings.Repeat("a", 40) + " refs/heads/main\n^" + strings.Repeat("b", 40))
	f.Fuzz(func(t *testing.T, listing string) {
		for name, object := range parseRefs(listing) {
			if strings.Trim(object, "0123456789abcdef") != "" || strings.Contains(name, "\n") {
				t.Errorf("%q would reach git as the object of %q", object, name)
			}
		}
	})
}
