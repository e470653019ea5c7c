package run

import (
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/text"
)

// arrive lets other runs see that an agent works in this tree, and warns if one already does.
// It looks only after it can be seen, so that of two that start together at least one warns.
func (r *Job) arrive() {
	root, inGit := git.Root(r.Request.Cwd)
	if !inGit {
		return
	}
	prefix := r.env.Store.Home.Presence(root)
	r.presence, _ = disk.Acquire(prefix + r.Record.ID) // without it, only another run's warning is lost
	if r.isTask() {                                    // its pipeline says where it works
		return
	}
	if others := r.neighbours(prefix); others != nil {
		r.env.Log.Warn("shared_tree", "another agent is running in %s (%s), and they can write over each other; "+
			"-w on start or fork gives an agent a worktree of its own",
			root, text.Head(strings.Join(others, ", "), 200))
	}
}

// neighbours returns the titles of the other sessions that hold a claim with this prefix.
func (r *Job) neighbours(prefix string) (titles []string) {
	dir, start := filepath.Split(prefix)
	names, _ := disk.Names(dir) // a missing folder holds none
	for _, name := range names {
		id, here := strings.CutPrefix(name, start)
		if !here || id == r.Record.ID || disk.HolderOf(dir+name) == nil {
			continue
		}
		title := id
		if record, err := r.env.Store.Get(id); err == nil {
			title = record.Title()
		}
		titles = append(titles, title)
	}
	return titles
}

// release frees the tree and the session.
func (r *Job) release() {
	if r.presence != nil {
		_ = os.Remove(r.presence.File.Name()) // gc removes what is left
		r.presence.Release()
	}
	r.claim.Release()
}
