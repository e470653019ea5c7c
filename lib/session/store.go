package session

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/home"
	"perclst/lib/parked"
	"perclst/lib/text"
)

// Store is the sessions of one user.
type Store struct {
	Home home.Dir
	Dir  string // of the records
	Logs string
	log  *fault.Log

	projects  sync.Map // by working directory, for records that do not name theirs
	converted sync.Once
}

// Open returns the store that c points to. It touches no file.
func Open(c *config.Config, log *fault.Log) *Store {
	return &Store{Home: c.Home, Dir: c.SessionsDir, Logs: c.LogsDir, log: log}
}

func (s *Store) path(id string) string { return filepath.Join(s.Dir, id+".json") }

// ClaimPath is the lock that is held while the session or pipeline run with this id runs.
func (s *Store) ClaimPath(id string) string { return s.Home.Claim(id) }

// lock is held for each change to any record, which also keeps names unique.
// It is a file of its own, because a lock on a file that gets replaced protects nothing.
func (s *Store) lock() (*os.File, error) { return disk.Lock(s.Home.Lock("records")) }

func notFound(reference string) *fault.Error {
	return fault.Errorf(fault.SessionNotFound, "no session named %q", reference).WithHint("see: perclst list")
}

// read returns a record as it is stored, and its text.
func (s *Store) read(id string) (*Record, []byte, error) {
	if !ValidID(id) {
		return nil, nil, notFound(id)
	}
	data, err := readRecord(nil, s.path(id), nil)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, notFound(id)
	}
	var r *Record
	if err == nil {
		r, err = Decode(id, data)
	}
	if err != nil {
		return nil, nil, fault.Errorf(fault.InvalidInput, "%s: %v", s.path(id), err).WithHint("remove it with: perclst delete " + id)
	}
	return r, data, nil
}

// Get returns the session with exactly this id.
func (s *Store) Get(id string) (*Record, error) {
	r, _, err := s.read(id)
	if err == nil && !s.observe(r) {
		return nil, notFound(id)
	}
	return r, err
}

// observe corrects a stored record by what is true now, and reports whether the session exists.
func (s *Store) observe(r *Record) bool {
	if r.Project == "" {
		r.Project = s.projectOf(r.WorkingDir)
	}
	if r.Metadata.Status != event.Active {
		return true
	}
	if s.Holder(r.ID) != nil {
		if slices.ContainsFunc(parked.Desk{Home: s.Home}.List(), func(q parked.Question) bool { return q.ClaudeSessionID == r.ClaudeSessionID }) {
			r.Metadata.Status = event.Waiting
		}
		return true
	}
	if latest, _, err := s.read(r.ID); err == nil && latest.Metadata.Status != event.Active { // it ended just now
		r.Metadata.Status = latest.Metadata.Status
		return true
	}
	r.Metadata.Status = event.Interrupted
	return !r.Pending || s.HasConversation(r)
}

func (s *Store) projectOf(dir string) string {
	project, known := s.projects.Load(dir)
	if !known && filepath.IsAbs(dir) {
		project = git.Checkout(disk.Real(dir))
		s.projects.Store(dir, project)
	}
	name, _ := project.(string)
	return name
}

// Create stores a new session, if its name is free.
func (s *Store) Create(r *Record) error {
	lock, err := s.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if disk.Exists(s.path(r.ID)) {
		return fault.Errorf(fault.Conflict, "session %s already exists", r.ID)
	}
	if err := s.check(r, &Record{}); err != nil {
		return err
	}
	return disk.WriteFile(s.path(r.ID), r.Encode())
}

// Update applies change to the record as it is stored now, so that no other process's change is lost.
func (s *Store) Update(id string, change func(*Record)) (*Record, error) {
	lock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	return s.update(id, change, true)
}

func (s *Store) update(id string, change func(*Record), checked bool) (*Record, error) {
	r, stored, err := s.read(id)
	if err != nil {
		return nil, err
	}
	if r.Version > Version {
		return nil, fault.Errorf(fault.InvalidInput, "%s has format version %d, and this perclst writes version %d", s.path(id), r.Version, Version).
			WithHint("upgrade perclst to change this session")
	}
	old, before := *r, r.Encode()
	r.Version, r.UpdatedAt = Version, now()
	change(r)
	if err := s.check(r, &old); err != nil && checked {
		return nil, err
	}
	stored, err = splice(bytes.TrimPrefix(stored, []byte("\uFEFF")), "", gjson.ParseBytes(before), gjson.ParseBytes(r.Encode()))
	if err == nil && len(stored) >= maxRecord {
		err = errTooLarge
	}
	if err == nil {
		err = disk.WriteFile(s.path(id), append(bytes.TrimSpace(stored), '\n'))
	}
	if err != nil {
		return nil, fmt.Errorf("session %s was not changed: %w", old.Title(), err)
	}
	s.observe(r)
	return r, nil
}

// check refuses what is wrong in r and was not so in old.
func (s *Store) check(r, old *Record) error {
	known := map[string]bool{}
	for _, label := range old.Metadata.Labels {
		known[label] = true
	}
	for _, label := range r.Metadata.Labels {
		if err := CheckName("label", label); err != nil && !known[label] {
			return err
		}
	}
	if r.Name == "" || r.Name == old.Name && disk.SamePath(r.Project, old.Project) {
		return nil
	}
	if err := CheckName("name", r.Name); err != nil {
		return err
	}
	project := r.Project
	if project == "" {
		project = s.projectOf(r.WorkingDir)
	}
	owner, err := s.Named(r.Name, project)
	if err == nil && owner != nil && owner.ID != r.ID {
		return fault.Errorf(fault.NameTaken, "this project already has a session named %q (%s)", r.Name, owner.ShortID()).
			WithHint("choose another name, or continue it with: perclst resume " + text.ShellQuote(r.Name) + " PROMPT")
	}
	return err
}

// Claim takes the lock that a run holds for its whole life. Two runs of one
// session would branch its transcript, and claude would drop one of them.
func (s *Store) Claim(r *Record) (*disk.Claim, error) {
	claim, err := disk.Acquire(s.ClaimPath(r.ID))
	if holder, ok := errors.AsType[*disk.Holder](err); ok {
		return nil, Busy(r, holder)
	}
	return claim, err
}

// Busy is the error for a session that another process is running.
func Busy(r *Record, holder *disk.Holder) error {
	return fault.Errorf(fault.SessionBusy, "session %q is running (%v)", r.Title(), holder).
		WithHint("wait for it, or branch off with: perclst fork " + r.ShortID() + " PROMPT")
}

// Holder returns the process that is running a session, or nil.
func (s *Store) Holder(id string) *disk.Holder { return disk.HolderOf(s.ClaimPath(id)) }
