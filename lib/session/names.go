package session

import (
	"slices"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// scope is how far a name has to be unique. A name that a user gives is unique in the project.
// A session that already has its name, or a pipeline's agent, needs it free only in its own
// workspace, which is enough to tell such sessions apart by the checkout that the user is in.
type scope func(Place) string

func inProject(p Place) string   { return p.Project }
func inWorkspace(p Place) string { return p.Workspace }

// Named returns the newest session of that name that works in this very checkout, or nil.
func (s *Store) Named(name, checkout string) (*Record, error) {
	found, err := s.Select(func(r *Record) bool { return r.Name == name && disk.SamePath(r.Workspace, checkout) })
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// CheckNameFree fails with fault.NameTaken if another session in the project of r has its name.
func (s *Store) CheckNameFree(r *Record) error { return s.checkName(r, inProject) }

func (s *Store) checkName(r *Record, within scope) error {
	if r.Name == "" {
		return nil
	}
	if err := CheckName("name", r.Name); err != nil {
		return err
	}
	ours := within(s.place(r))
	owners, err := s.Select(func(other *Record) bool {
		return other.Name == r.Name && other.ID != r.ID && disk.SamePath(within(other.Place), ours)
	})
	if len(owners) == 0 {
		return err
	}
	owner := owners[0].ShortID()
	return fault.Errorf(fault.NameTaken, "this project already has a session named %q (%s)", r.Name, owner).
		WithHint("choose another name, or continue it with: perclst resume " + text.ShellQuote(r.Name) + " PROMPT")
}

// checkLabels refuses a bad label, unless the session had it before.
func checkLabels(labels, earlier []string) error {
	for _, label := range labels {
		if err := CheckName("label", label); err != nil && !slices.Contains(earlier, label) {
			return err
		}
	}
	return nil
}

// checkChange refuses what is wrong in r and was not so in old.
func (s *Store) checkChange(r, old *Record) error {
	if err := checkLabels(r.Metadata.Labels, old.Metadata.Labels); err != nil {
		return err
	}
	to, from := s.place(r), s.place(old)
	switch {
	case old.HasWorktree() && !disk.SamePath(to.Workspace, from.Workspace) && disk.Exists(from.Workspace):
		return fault.Errorf(fault.Conflict, "its worktree belongs to %s", from.Workspace).
			WithHint("first run perclst merge or perclst discard")
	case r.Name != old.Name || !disk.SamePath(to.Project, from.Project):
		return s.checkName(r, inProject)
	case !disk.SamePath(to.Workspace, from.Workspace):
		return s.checkName(r, inWorkspace)
	}
	return nil
}
