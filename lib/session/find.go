package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/text"
)

const maxRecord = 4 << 20

var errTooLarge = fmt.Errorf("larger than the limit of %s for a record", text.Bytes(maxRecord))

// readRecord reads a record, from dir if that is not nil, into buffer.
func readRecord(dir *os.File, name string, buffer []byte) ([]byte, error) {
	data, err := disk.ReadStart(dir, name, buffer, maxRecord)
	if len(data) >= maxRecord {
		return nil, errTooLarge
	}
	return data, err
}

// Select returns the sessions that keep accepts, newest first. A nil keep accepts all.
// A record that cannot be read is reported and hides no other.
func (s *Store) Select(keep func(*Record) bool) ([]*Record, error) {
	dir, names, err := disk.List(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	records := make([]*Record, len(names))
	read := func(first, step int) {
		var buffer []byte
		for i := first; i < len(names); i += step {
			id, isRecord := strings.CutSuffix(names[i], ".json")
			if !isRecord || !ValidID(id) {
				continue
			}
			var r *Record
			var err error
			if buffer, err = readRecord(dir, names[i], buffer); err == nil {
				r, err = Decode(id, buffer)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				s.log.Warn("bad_record", "%s: %v; skipped (remove it with: perclst delete --purge %s)", s.path(id), err, id)
			}
			if err == nil && s.observe(r) && (keep == nil || keep(r)) {
				records[i] = r
			}
		}
	}
	var readers sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), 1+len(names)/100)
	for worker := 1; worker < workers; worker++ {
		readers.Go(func() { read(worker, workers) })
	}
	read(0, workers)
	readers.Wait()
	records = slices.DeleteFunc(records, func(r *Record) bool { return r == nil })
	slices.SortFunc(records, func(a, b *Record) int {
		if order := b.CreatedAt.Compare(a.CreatedAt); order != 0 {
			return order
		}
		return cmp.Compare(a.ID, b.ID)
	})
	return records, nil
}

// Named returns the newest session of that name in a project, or nil.
func (s *Store) Named(name, project string) (*Record, error) {
	found, err := s.Select(func(r *Record) bool { return r.Name == name && disk.SamePath(r.Project, project) })
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Resolve returns the session that a user means. Where an old store holds a name twice, the newest wins.
func (s *Store) Resolve(reference, project string) (*Record, error) {
	found, err := s.Candidates(reference, project)
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// Candidates returns what reference stands for, newest first: more than one
// session only where a project holds a name twice.
func (s *Store) Candidates(reference, project string) ([]*Record, error) {
	if r, err := s.Get(reference); !fault.Is(err, fault.SessionNotFound) {
		return []*Record{r}, err
	}
	related, err := s.Select(func(r *Record) bool { return Answers(r, reference) })
	if err != nil {
		return nil, err
	}
	found, err := Pick(related, reference, project)
	if fault.Is(err, fault.SessionNotFound) {
		var names []string
		here, _ := s.Select(func(r *Record) bool { return disk.SamePath(r.Project, project) && r.Name != "" }) // it has just worked
		for _, r := range here {
			names = append(names, r.Name)
		}
		return nil, notFound(reference).WithHint(strings.TrimSpace(text.Suggest(reference, names) + " see: perclst list"))
	}
	return found, err
}

// Answers reports whether reference is r's name or starts its id.
func Answers(r *Record, reference string) bool {
	return reference != "" && (r.Name == reference || len(reference) <= len(r.ID) && strings.EqualFold(r.ID[:len(reference)], reference))
}

// Pick chooses among the records that answer to reference: a name in this
// project, then a unique id prefix, then a name that only one other project has.
func Pick(records []*Record, reference, project string) ([]*Record, error) {
	var here, byID, elsewhere []*Record
	for _, r := range records {
		switch {
		case r.Name != reference:
			byID = append(byID, r)
		case disk.SamePath(r.Project, project):
			here = append(here, r)
		default:
			elsewhere = append(elsewhere, r)
		}
	}
	switch {
	case here != nil:
		return here, nil
	case len(byID) == 1:
		return byID, nil
	case elsewhere != nil && !slices.ContainsFunc(elsewhere, func(r *Record) bool { return !disk.SamePath(r.Project, elsewhere[0].Project) }):
		return elsewhere, nil
	case len(byID)+len(elsewhere) == 0:
		return nil, notFound(reference)
	}
	return nil, Ambiguous(reference, records)
}

// Ambiguous is the error for a reference that several sessions answer to.
func Ambiguous(reference string, records []*Record) error {
	var choices []string
	for _, r := range records[:min(len(records), 10)] {
		choices = append(choices, r.ID+" in "+r.Project)
	}
	return fault.Errorf(fault.AmbiguousSession, "%q could be any of %d sessions", reference, len(records)).
		WithHint("use an id: " + strings.Join(choices, ", "))
}

// ByAnyID returns every session under its own id and under claude's.
func (s *Store) ByAnyID() (map[string]*Record, error) {
	records, err := s.Select(nil)
	index := map[string]*Record{}
	for _, r := range records {
		index[r.ID], index[r.ClaudeSessionID] = r, cmp.Or(index[r.ClaudeSessionID], r)
	}
	return index, err
}
