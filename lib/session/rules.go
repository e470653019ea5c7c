package session

import (
	"perclst/lib/claude"
	"perclst/lib/fault"
)

// DropDeadRules takes out of r, with a warning, the stored rules that a new run would refuse.
// It fails on a denial that cannot be parsed, because going on without it could allow what the user forbade.
func (s *Store) DropDeadRules(r *Record) error {
	var denials []string
	for _, list := range r.DisallowedTools {
		usable := s.usableRules(r, list, true)
		if _, err := claude.CleanRules(usable, true); err != nil {
			return fault.Errorf(fault.InvalidInput, "session %s cannot go on: %v", r.Title(), err).
				WithHint("correct or remove that rule under disallowed_tools in " + s.path(r.ID))
		}
		denials = append(denials, usable...)
	}
	r.DisallowedTools = denials
	r.AllowedTools = s.usableGrants(r, r.AllowedTools)
	r.AlwaysAllowed = s.usableGrants(r, r.AlwaysAllowed)
	return nil
}

func (s *Store) usableGrants(r *Record, stored []string) []string {
	grants := stored[:0:0] // an empty list allows nothing, and must not become a missing one
	for _, list := range stored {
		usable := s.usableRules(r, list, false)
		if _, err := claude.CleanRules(usable, false); err != nil {
			s.warnDropped(r, err)
			continue
		}
		grants = append(grants, usable...)
	}
	return grants
}

func (s *Store) usableRules(r *Record, list string, deny bool) []string {
	usable, problems := claude.UsableRules(list, deny)
	for _, problem := range problems {
		s.warnDropped(r, problem)
	}
	return usable
}

func (s *Store) warnDropped(r *Record, problem error) {
	s.log.Warn("rule_dropped", "session %s: %v; the session goes on without it", r.Title(), problem)
}
