package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"perclst/lib/git"
	"perclst/lib/text"
)

// repository is where git keeps a work tree's data. Both paths are "" outside git.
type repository struct {
	own    string // has HEAD and the index
	common string // has the objects and branches
}

func repositoryOf(workspace string) repository {
	own, common := git.Dirs(workspace)
	return repository{own, common}
}

func (r repository) linked() bool { return r.own != r.common }

// shim is the git of a shielded worktree. GIT_DIR in the environment would also catch the repositories that a
// project's tests make, so it first asks which one a call is about.
const shim = `#!/bin/sh
git=%s shared=%s private=%s tree=%s
repository() {
	while :; do
		case $1 in
		-C) cd "${2:-.}" && shift 2 || return ;;
		-c | --work-tree | --namespace | --config-env) [ $# -gt 1 ] && shift 2 || return ;;
		--git-dir | --git-dir=* | --bare | init | clone) return ;;
		-*) shift ;;
		*) break ;;
		esac
	done
	"$git" rev-parse --absolute-git-dir
}
if [ "$(repository "$@" 2>/dev/null)" = "$shared" ]; then
	exec "$git" --git-dir="$private" --work-tree="$tree" "$@"
fi
exec "$git" "$@"
`

func (p *Policy) writeShim() error {
	program, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	path := filepath.Join(p.Bin, "git")
	script := fmt.Sprintf(shim, text.ShellQuote(program), text.ShellQuote(p.repository.own),
		text.ShellQuote(filepath.Join(p.Own, privateGit)), text.ShellQuote(p.Workspace))
	if err := refresh(path, script); err != nil {
		return err
	}
	return os.Chmod(path, 0o700)
}
