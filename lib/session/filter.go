package session

import (
	"slices"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/event"
)

// Filter selects sessions. Every field that is set must match.
type Filter struct {
	Labels  []string
	Like    string // part of the name, in any case
	Status  event.Status
	Project string // the root of its main checkout
	Unnamed bool

	CreatedFrom, CreatedBefore, UsedBefore time.Time
}

// Matches reports whether r is selected.
func (f Filter) Matches(r *Record) bool {
	for _, label := range f.Labels {
		if !slices.Contains(r.Metadata.Labels, label) {
			return false
		}
	}
	return (f.Like == "" || strings.Contains(strings.ToLower(r.Name), strings.ToLower(f.Like))) &&
		(f.Status == "" || f.Status == r.Metadata.Status) &&
		(f.Project == "" || disk.SamePath(f.Project, r.Project)) &&
		(!f.Unnamed || r.Name == "") &&
		!r.CreatedAt.Before(f.CreatedFrom) &&
		(f.CreatedBefore.IsZero() || r.CreatedAt.Before(f.CreatedBefore)) &&
		(f.UsedBefore.IsZero() || r.UpdatedAt.Before(f.UsedBefore))
}
