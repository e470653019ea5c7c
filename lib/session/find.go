package session

import (
	"slices"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// Resolve returns the session that a user in a checkout means. Where that holds a name twice, the newest wins.
func (s *Store) Resolve(reference, checkout string) (*Record, error) {
	found, err := s.Candidates(reference, checkout)
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// Candidates returns what reference stands for, newest first: more than one
// session only where one workspace holds a name twice.
func (s *Store) Candidates(reference, checkout string) ([]*Record, error) {
	r, err := s.Get(reference)
	if err == nil {
		return []*Record{r}, nil
	}
	if !fault.Is(err, fault.SessionNotFound) {
		return nil, err
	}
	related, err := s.Select(func(r *Record) bool { return r.answersTo(reference) })
	if err != nil {
		return nil, err
	}
	here := placeOf(checkout)
	if len(related) == 0 {
		return nil, s.suggest(reference, here.Project)
	}
	return pick(related, reference, here)
}

// LastUsed returns the project's most recently used session.
func (s *Store) LastUsed(project string) (*Record, error) {
	records, err := s.Select(Filter{Project: project}.Matches)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, fault.Errorf(fault.SessionNotFound, "there is no session in %s", project).
			WithHint("begin one with: perclst start PROMPT")
	}
	return slices.MaxFunc(records, func(a, b *Record) int { return a.LastUse().Compare(b.LastUse()) }), nil
}

// answersTo reports whether reference is the session's name or starts its id.
func (r *Record) answersTo(reference string) bool {
	start := r.ID[:min(len(reference), len(r.ID))]
	return reference != "" && (r.Name == reference || strings.EqualFold(start, reference))
}

// suggest is the error for an unknown reference, with a name in the project that is like it.
func (s *Store) suggest(reference, project string) error {
	named, err := s.Select(func(r *Record) bool { return r.Name != "" && disk.SamePath(r.Project, project) })
	if err != nil {
		return err
	}
	var names []string
	for _, r := range named {
		names = append(names, r.Name)
	}
	return notFound(reference).WithHint(strings.TrimSpace(text.Suggest(reference, names) + " see: perclst list"))
}

// pick chooses among the records that answer to reference. A name in this checkout comes first,
// then a name elsewhere in this project, a unique id prefix, and a name in another project.
func pick(records []*Record, reference string, here Place) ([]*Record, error) {
	var inCheckout, inProject, byID, elsewhere []*Record
	for _, r := range records {
		switch {
		case r.Name != reference:
			byID = append(byID, r)
		case disk.SamePath(r.Workspace, here.Workspace):
			inCheckout = append(inCheckout, r)
		case disk.SamePath(r.Project, here.Project):
			inProject = append(inProject, r)
		default:
			elsewhere = append(elsewhere, r)
		}
	}
	switch {
	case inCheckout != nil:
		return inCheckout, nil
	case shareWorkspace(inProject):
		return inProject, nil
	case len(byID) == 1:
		return byID, nil
	case inProject == nil && shareWorkspace(elsewhere):
		return elsewhere, nil
	}
	return nil, ambiguous(reference, records)
}

// shareWorkspace reports whether there are records, and all have the same workspace.
func shareWorkspace(records []*Record) bool {
	differs := func(r *Record) bool { return !disk.SamePath(r.Workspace, records[0].Workspace) }
	return len(records) > 0 && !slices.ContainsFunc(records, differs)
}

// ambiguous is the error for a reference that several sessions answer to.
func ambiguous(reference string, records []*Record) error {
	var choices []string
	for _, r := range records[:min(len(records), 10)] {
		choices = append(choices, r.ID+" in "+r.Workspace)
	}
	return fault.Errorf(fault.AmbiguousSession, "%q could be any of %d sessions", reference, len(records)).
		WithHint("use an id: " + strings.Join(choices, ", "))
}
