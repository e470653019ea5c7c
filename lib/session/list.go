package session

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"

	"perclst/lib/disk"
)

// Select returns the sessions that keep accepts, newest first. A nil keep accepts all, and any other
// may be called by several goroutines at once. A record that cannot be read is reported and hides no other.
func (s *Store) Select(keep func(*Record) bool) ([]*Record, error) {
	ids, err := s.ids()
	if err != nil {
		return nil, err
	}
	workers := min(runtime.GOMAXPROCS(0), 1+len(ids)/100)
	shares := make([][]*Record, workers)
	var readers sync.WaitGroup
	for i := range workers {
		share := ids[i*len(ids)/workers : (i+1)*len(ids)/workers]
		readers.Go(func() { shares[i] = s.selectAmong(share, keep) })
	}
	readers.Wait()
	records := slices.Concat(shares...)
	slices.SortFunc(records, newestFirst)
	return records, nil
}

func newestFirst(a, b *Record) int {
	if order := b.CreatedAt.Compare(a.CreatedAt); order != 0 {
		return order
	}
	return cmp.Compare(a.ID, b.ID)
}

// ids lists the stored records, in no order.
func (s *Store) ids() ([]string, error) {
	names, err := disk.Names(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ids := make([]string, 0, len(names))
	for _, name := range names {
		if id, isRecord := strings.CutSuffix(name, ".json"); isRecord && ValidID(id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (s *Store) selectAmong(ids []string, keep func(*Record) bool) []*Record {
	var records []*Record
	var buffer bytes.Buffer
	for _, id := range ids {
		r, err := s.load(id, &buffer)
		if errors.Is(err, fs.ErrNotExist) { // it was deleted just now
			continue
		}
		if err != nil {
			s.log.Warn("bad_record", "%s: %v; skipped (remove it with: perclst delete --purge %s)", s.path(id), err, id)
			continue
		}
		s.refresh(r)
		if !s.stillborn(r) && (keep == nil || keep(r)) {
			records = append(records, r)
		}
	}
	return records
}

// ByAnyID returns every session under its own id and under claude's.
func (s *Store) ByAnyID() (map[string]*Record, error) {
	records, err := s.Select(nil)
	if err != nil {
		return nil, err
	}
	index := map[string]*Record{}
	for _, r := range records {
		index[r.ID] = r
		if index[r.ClaudeSessionID] == nil {
			index[r.ClaudeSessionID] = r
		}
	}
	return index, nil
}
