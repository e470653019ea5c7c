package workspace_test

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"perclst/lib/content"
	"perclst/lib/workspace"
)

func (m *model) git(dir string, args ...string) {
	command := exec.Command("git", args...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		m.t.Fatalf("git %s: %v: %s", args, err, output)
	}
}

// repository fills the root with tracked, untracked and ignored files, under filters that lose bytes.
func (m *model) repository() {
	m.t.Setenv("HOME", m.outside)
	m.t.Setenv("XDG_CONFIG_HOME", m.outside)
	m.t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.git(m.root, "init", "--quiet", "--template=", "--object-format="+pick(m.generator, "sha1", "sha1", "sha256"))
	config, err := os.OpenFile(m.root+"/.git/config", os.O_WRONLY|os.O_APPEND, 0)
	must(m.t, err)
	_, err = config.WriteString("[user]\nname = u\nemail = u@example.com\n[maintenance]\nauto = false\n" +
		"[filter \"lossy\"]\nclean = sed /secret/d\n[core]\n" +
		pick(m.generator, "", "autocrlf = true", "autocrlf = input", "filemode = false", "ignoreStat = true") + "\n")
	must(m.t, err)
	must(m.t, config.Close())
	must(m.t, os.WriteFile(m.root+"/.gitattributes", []byte("*.txt text eol=crlf\n*.lossy filter=lossy\n"), 0o644))
	m.fill(m.root)
	m.git(m.root, "add", "--all") // before anything is ignored, so that some files are both tracked and ignored
	m.git(m.root, "commit", "--quiet", "--message", "first")
	must(m.t, os.WriteFile(m.root+"/.gitignore", []byte("build\n*.log\n"), 0o644))
	m.changes(m.root, m.IntN(3))
	m.fill(m.root)
	if m.IntN(5) == 0 {
		m.nest(m.root)
	}
}

// work makes an agent's changes. It returns the test for the paths that git ignored before them or after.
func (m *model) work(dir string) (ignored func(string) bool) {
	m.changes(dir, 1+m.IntN(6))
	rules := []string{"build", "x.log"}
	switch m.IntN(12) {
	case 0:
		must(m.t, os.WriteFile(dir+"/.gitignore", []byte("build\n*.log\nb\n"), 0o644))
		rules = append(rules, "b")
	case 1:
		must(m.t, os.WriteFile(dir+"/.gitignore", nil, 0o644))
	case 2:
		m.git(dir, "rm", "-r", "--quiet", "--force", "--cached", "--ignore-unmatch", "--", "src", "build", "x.log")
	case 3:
		m.nest(dir)
	}
	return func(name string) bool {
		parts := strings.Split(m.identity(name), "/")
		return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(rules, part) })
	}
}

// inRepository reports whether a path lies in a nested repository in any of the trees.
func (m *model) inRepository(name string, trees ...tree) bool {
	for _, all := range trees {
		for other := range all {
			folder, nested := strings.CutSuffix(other, "/.git")
			if nested && strings.HasPrefix(m.identity(name)+"/", m.identity(folder)+"/") {
				return true
			}
		}
	}
	return false
}

// TestModelOfARewind takes back an agent's changes as two captures saw them.
func TestModelOfARewind(t *testing.T) {
	runModel(t, 30, nil, func(m *model) job {
		ctx := context.Background()
		m.repository()
		store, err := content.Open(m.home, m.root)
		must(m.t, err)
		m.t.Cleanup(func() { store.Close() })
		before := scan(m.t, m.root)
		first, err := store.Capture(ctx, m.root, content.Options{})
		must(m.t, err)
		ignored := m.work(m.root)
		after := scan(m.t, m.root)
		last, err := store.Capture(ctx, m.root, content.Options{})
		must(m.t, err)
		edits := pick(m.generator, 0, 0, 1, 3)
		m.changes(m.root, edits)

		diff, err := store.Compare(last, first)
		must(m.t, err)
		must(m.t, store.Keep(ctx, diff.Edits))
		change := workspace.Change{Root: m.root, Key: "rewind", Edits: diff.Edits, Open: store.Open}
		change.Force = m.IntN(3) == 0
		unseen := func(name string) bool { return ignored(name) || m.inRepository(name, before, after) }
		return job{
			run:  func() (string, error) { return apply(m.home, change) },
			from: after, to: before, mayLeave: unseen,
			mayRefuse: edits > 0 || slices.ContainsFunc(differing(before, after), unseen),
		}
	})
}
