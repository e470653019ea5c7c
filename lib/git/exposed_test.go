package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"perclst/lib/disk"
	"perclst/lib/home"
)

// trapBase makes a repository with two sides to merge, and a program "trap" that leaves a marker.
const trapBase = `
git init -qb main . && git config user.name t && git config user.email t@example.com
printf '#!/bin/sh\ntouch %s\ncat\n' "$MARKER" > "$TRAP" && chmod +x "$TRAP"
seq 9 > f && git add f && git commit -qm base
git checkout -qb side && sed -i.old 1s/1/a/ f && git commit -qam side
git checkout -q main && sed -i.old 9s/9/z/ f && git commit -qam main && rm f.old
`

// useEveryWay makes each kind of call that perclst makes. Some fail in a repository that has been tampered with.
func useEveryWay(repo Repo) {
	_, _ = repo.Status()
	_, _ = repo.NotedFiles()
	_, _, _ = repo.MergeCommits("main", "side")
	_, _ = repo.Outgoing("side", "main")
	_, _ = repo.Sizes([]string{"1234567890123456789012345678901234567890"})
	_, _ = repo.Run(slices.Concat([]string{"diff"}, PlainDiff)...)
	_, _ = repo.Run("update-index", "-q", "--ignore-submodules", "--refresh")
	_, _ = repo.Run("update-ref", "refs/heads/new", "HEAD")
	_, _ = repo.Run("cat-file", "--filters", "HEAD:f")
	_, _ = repo.Run("reset", "--quiet", "--hard", "--no-recurse-submodules")
}

func trappedRepo(t *testing.T, script string) (repo Repo, marker string) {
	t.Helper()
	outside := t.TempDir()
	marker = filepath.Join(outside, "marker")
	t.Setenv("HOME", outside)
	t.Setenv("PERCLST_HOME", outside)
	repo = Repo{Dir: t.TempDir()}
	setUp := exec.Command("sh", "-ec", trapBase+script+"\nrm -f $MARKER")
	setUp.Dir = repo.Dir
	setUp.Env = append(os.Environ(), "MARKER="+marker, "TRAP="+filepath.Join(outside, "trap"))
	if output, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return repo, marker
}

func TestGitRunsNoProgramInAnExposedFolder(t *testing.T) {
	const filtered = "echo '* filter=x' > .gitattributes; touch -t 200001010000 f;"
	const withFilter = filtered + "git config filter.x.clean $TRAP;"
	for name, trap := range map[string]struct {
		script      string
		usersOwnRun bool // in a folder that is not exposed
	}{
		"clean filter":   {withFilter + "git config filter.x.required true", true},
		"smudge filter":  {filtered + "git config filter.x.smudge $TRAP", true},
		"odd name":       {"echo '* filter=a=b.C' > .gitattributes; git config filter.a=b.C.smudge $TRAP", true},
		"merge driver":   {"echo '* merge=x' > .gitattributes; git config merge.x.driver $TRAP", true},
		"default driver": {"git config merge.default x; git config merge.x.driver $TRAP", true},
		"replaced .git":  {withFilter + "mv .git other; echo 'gitdir: other' > .git", true},
		"common folder": {
			filtered + "cp -R .git other; git config -f other/config filter.x.clean $TRAP;" +
				"echo ../other > .git/commondir", true,
		},
		"missing object": {
			"git config remote.o.url .; git config remote.o.promisor true;" +
				`git config remote.o.uploadpack "$TRAP </dev/null; :"`, true,
		},
		"diff driver": {
			"echo '* diff=x' > .gitattributes; git config diff.x.textconv $TRAP; git config diff.x.command $TRAP;" +
				"git config core.pager $TRAP; echo x >> f", false,
		},
		"hook and monitor": {"cp $TRAP .git/hooks/reference-transaction; git config core.fsmonitor $TRAP", false},
		"submodule": {
			"git clone -q . sub; git add sub; git config diff.submodule diff; cd sub;" + withFilter +
				"git config diff.external $TRAP", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, exposed := range []bool{false, true} {
				repo, marker := trappedRepo(t, trap.script)
				if exposed {
					expose(t, repo.Dir)
				}
				useEveryWay(repo)
				if ran := disk.Exists(marker); ran != (trap.usersOwnRun && !exposed) {
					t.Errorf("exposed: %t, the program ran: %t", exposed, ran)
				}
			}
		})
	}
}

func expose(t *testing.T, dir string) {
	t.Helper()
	if err := Expose(home.Dir(os.Getenv("PERCLST_HOME")), dir); err != nil {
		t.Fatal(err)
	}
}

func TestAnExposedProjectStillMergesAndWritesNoUnfilteredFile(t *testing.T) {
	repo, marker := trappedRepo(t, `echo '* merge=x filter=x' > .gitattributes
		git worktree add -q "$HOME/tree"
		git config merge.x.driver $TRAP; git config filter.x.smudge $TRAP`)
	expose(t, filepath.Join(os.Getenv("HOME"), "tree"))
	tree, conflicts, err := repo.MergeCommits("main", "side")
	if err != nil || conflicts != nil {
		t.Fatal(conflicts, err)
	}
	if merged, err := repo.Run("cat-file", "blob", tree+":f"); merged != "a\n2\n3\n4\n5\n6\n7\n8\nz" {
		t.Errorf("merged: %q, %v", merged, err)
	}
	if _, err := repo.Run("cat-file", "--filters", "HEAD:f"); err == nil {
		t.Error("a file was checked out without its filter")
	}
	if disk.Exists(marker) {
		t.Error("a program ran")
	}
}

func TestAnExposedProjectNamesNoPager(t *testing.T) {
	repo, _ := trappedRepo(t, "git config --global pager.diff users; git config pager.diff planted")
	before := repo.Pager()
	expose(t, repo.Dir)
	if after := repo.Pager(); before != "planted" || after != "users" {
		t.Errorf("the pager was %q, and then %q", before, after)
	}
}
