package session

import (
	"path/filepath"

	"perclst/lib/disk"
	"perclst/lib/git"
)

// Place says where a session belongs. Outside a repository, both fields are its directory.
type Place struct {
	// Project is the root of the repository's main checkout. It owns the session's name.
	Project string `json:"project,omitempty"`
	// Workspace is the root of the checkout that the agent works in: the main one, or a linked worktree.
	Workspace string `json:"workspace,omitempty"`
}

func placeOf(checkout string) Place {
	return Place{Project: git.MainCheckout(checkout), Workspace: checkout}
}

// MoveTo makes the session run in dir, as part of the project that holds dir.
// A worktree belongs to one checkout, so it does not follow the session to another.
func (r *Record) MoveTo(dir string) {
	place := placeOf(git.Checkout(dir))
	if !disk.SamePath(place.Workspace, r.Workspace) {
		r.Worktree = ""
	}
	r.WorkingDir = dir
	r.Place = place
}

// place returns where a stored session belongs. Older records name no workspace: the first
// release called the checkout the project, and the TypeScript perclst noted only the directory.
func (s *Store) place(r *Record) Place {
	if r.Workspace != "" {
		return r.Place
	}
	key := [2]string{r.Project, r.WorkingDir}
	if known, ok := s.places.Load(key); ok {
		return known.(Place)
	}
	var place Place
	switch {
	case r.Project != "":
		place = placeOf(r.Project)
	case filepath.IsAbs(r.WorkingDir):
		place = placeOf(git.Checkout(disk.Real(r.WorkingDir)))
	}
	s.places.Store(key, place)
	return place
}
