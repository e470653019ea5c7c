package session

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/text"
)

// Store is the sessions of one user.
type Store struct {
	Home home.Dir
	Dir  string // of the records
	Logs string
	log  *fault.Log

	places    sync.Map // of older records, which thousands may share
	converted sync.Once
}

// byteOrderMark may start a record that was saved in an editor.
var byteOrderMark = []byte("\uFEFF")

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
	var stored bytes.Buffer
	r, err := s.load(id, &stored)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, notFound(id)
	}
	if err != nil {
		return nil, nil, fault.Errorf(fault.InvalidInput, "%s: %v", s.path(id), err).
			WithHint("remove it with: perclst delete " + id)
	}
	return r, stored.Bytes(), nil
}

const maxRecord = 4 << 20

var errTooLarge = fmt.Errorf("larger than the limit of %s for a record", text.Bytes(maxRecord))

// load decodes a record, and leaves its text in buffer.
func (s *Store) load(id string, buffer *bytes.Buffer) (*Record, error) {
	file, err := os.OpenFile(s.path(id), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not hang us
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(file, maxRecord)); err != nil {
		return nil, err
	}
	if buffer.Len() == maxRecord {
		return nil, errTooLarge
	}
	return Decode(id, buffer.Bytes())
}

// Get returns the session with exactly this id.
func (s *Store) Get(id string) (*Record, error) {
	r, _, err := s.read(id)
	if err != nil {
		return nil, err
	}
	s.refresh(r)
	if s.stillborn(r) {
		return nil, notFound(id)
	}
	return r, nil
}

// refresh corrects a record that was just read by what is true now.
func (s *Store) refresh(r *Record) {
	r.Place = s.place(r)
	r.Metadata.Status = s.status(r)
}

// status goes by the locks, because a run that was killed could not record its end.
func (s *Store) status(r *Record) event.Status {
	if r.Metadata.Status != event.Active {
		return r.Metadata.Status
	}
	if s.Holder(r.ID) != nil {
		if disk.AnyHeld(s.Home.Waiting(r.ClaudeSessionID)) {
			return event.Waiting
		}
		return event.Active
	}
	latest, _, err := s.read(r.ID)
	if err == nil && latest.Metadata.Status != event.Active { // it ended just now
		return latest.Metadata.Status
	}
	return event.Interrupted
}

// stillborn reports whether a refreshed record is of a first run that died before it made a conversation.
// Such a record counts as no session.
func (s *Store) stillborn(r *Record) bool {
	return r.Pending && r.Metadata.Status == event.Interrupted && !s.HasConversation(r)
}

// Create stores a new session, if its name is free in its project.
func (s *Store) Create(r *Record) error { return s.create(r, inProject) }

// CreateForTask is Create for a pipeline's agent. Its name need only be free in its workspace,
// so that one pipeline can run in several checkouts, each with agents of its own.
func (s *Store) CreateForTask(r *Record) error { return s.create(r, inWorkspace) }

func (s *Store) create(r *Record, nameScope scope) error {
	lock, err := s.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if disk.Exists(s.path(r.ID)) {
		return fault.Errorf(fault.Conflict, "session %s already exists", r.ID)
	}
	if err := checkLabels(r.Metadata.Labels, nil); err != nil {
		return err
	}
	if err := s.checkName(r, nameScope); err != nil {
		return err
	}
	return disk.WriteFile(s.path(r.ID), r.Encode())
}

// Update applies change to the record as it is stored now, so that no other process's change is lost.
// It counts as a use of the session.
func (s *Store) Update(id string, change func(*Record)) (*Record, error) {
	return s.Amend(id, func(r *Record) {
		r.UsedAt = time.Time{}
		change(r)
	})
}

// Amend is Update for a change that is no use of the session, such as a new name.
func (s *Store) Amend(id string, change func(*Record)) (*Record, error) {
	lock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	return s.rewrite(id, func(r *Record) error {
		old := *r
		change(r)
		return s.checkChange(r, &old)
	})
}

// rewrite stores what change makes of a record, unless change fails.
func (s *Store) rewrite(id string, change func(*Record) error) (*Record, error) {
	r, stored, err := s.read(id)
	if err != nil {
		return nil, err
	}
	if r.Version > Version {
		return nil, fault.Errorf(fault.InvalidInput, "%s has format version %d, and this perclst writes version %d",
			s.path(id), r.Version, Version).WithHint("upgrade perclst to change this session")
	}
	title, before := r.Title(), r.Encode()
	r.Version, r.UsedAt, r.UpdatedAt = Version, r.LastUse(), now()
	if err := change(r); err != nil {
		return nil, err
	}
	if err := s.saveDifference(id, stored, before, r.Encode()); err != nil {
		return nil, fmt.Errorf("session %s was not changed: %w", title, err)
	}
	s.refresh(r)
	return r, nil
}

func (s *Store) saveDifference(id string, stored, before, after []byte) error {
	stored = bytes.TrimPrefix(stored, byteOrderMark)
	stored, err := splice(stored, "", gjson.ParseBytes(before), gjson.ParseBytes(after))
	if err != nil {
		return err
	}
	stored = append(bytes.TrimSpace(stored), '\n')
	if len(stored) >= maxRecord {
		return errTooLarge
	}
	return disk.WriteFile(s.path(id), stored)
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
		WithHint(fmt.Sprintf("tell it something with: perclst send %[1]s MESSAGE; end it with: perclst stop %[1]s; "+
			"or branch off with: perclst fork %[1]s PROMPT", r.ShortID()))
}

// Holder returns the process that is running a session, or nil.
func (s *Store) Holder(id string) *disk.Holder { return disk.HolderOf(s.ClaimPath(id)) }
