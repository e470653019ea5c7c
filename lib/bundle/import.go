package bundle

import (
	"archive/tar"
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

// Limits on a bundle.
const (
	maxFiles    = 1_000_000
	maxFileSize = 16 << 30
	maxManifest = 256 << 20
)

// Bundle is one that has been unpacked and found whole.
type Bundle struct {
	Records  []*session.Record
	dir      string
	manifest string
}

// Unpack reads a bundle into a private folder under home. Nothing reaches the store until Add.
func Unpack(r io.Reader, home home.Dir) (*Bundle, error) {
	dir, err := home.MakeScratch()
	if err != nil {
		return nil, err
	}
	b := &Bundle{dir: dir}
	if err = b.extract(tar.NewReader(bufio.NewReader(r))); err == nil {
		err = b.readManifest()
	}
	if err != nil {
		b.Close()
		return nil, fault.Errorf(fault.InvalidInput, "the bundle cannot be imported: %v", err)
	}
	return b, nil
}

// Close removes what was unpacked.
func (b *Bundle) Close() { _ = os.RemoveAll(b.dir) } // else gc does

func (b *Bundle) extract(archive *tar.Reader) error {
	for range maxFiles {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("it is cut short, compressed or no tar file (%w)", err)
		}
		name := path.Clean(header.Name)
		switch _, sparse := header.PAXRecords["GNU.sparse.major"]; {
		case !fs.ValidPath(name):
			return fmt.Errorf("%q leads outside it", header.Name)
		case header.Typeflag == tar.TypeDir:
			continue
		case header.Typeflag != tar.TypeReg || sparse:
			return fmt.Errorf("%q is not a plain file", header.Name)
		case header.Size > maxFileSize:
			return fmt.Errorf("%q is larger than the limit of %s", header.Name, text.Bytes(maxFileSize))
		}
		if name == manifestName {
			b.manifest, err = text.Read(archive, maxManifest)
		} else {
			err = disk.Replace(filepath.Join(b.dir, name), func(w io.Writer) error {
				_, err := io.Copy(w, archive)
				return err
			})
		}
		if err != nil {
			return fmt.Errorf("%q: %w", header.Name, err)
		}
	}
	return fmt.Errorf("it has more than %d files", maxFiles)
}

func (b *Bundle) readManifest() error {
	if b.manifest == "" {
		return errors.New("it has no readable " + manifestName + ", so perclst export did not write it")
	}
	var contents manifest
	if err := json.Unmarshal([]byte(b.manifest), &contents); err != nil {
		return fmt.Errorf("%s: %s", manifestName, cli.Explain(err))
	}
	if contents.Version != version {
		return fmt.Errorf("it has format version %d, and this perclst reads version %d", contents.Version, version)
	}
	for _, e := range contents.Sessions {
		r, err := session.Decode(e.ID, e.Record)
		if err != nil || !session.ValidID(e.ID) || r.Version > session.Version {
			return fmt.Errorf("the record of session %q is damaged or too new", e.ID)
		}
		for _, name := range e.Files {
			if !transcript.Belongs(name, r.ClaudeSessionID) || !disk.Exists(filepath.Join(b.dir, r.ID, name)) {
				return fmt.Errorf("%q of session %s is missing or out of place", name, r.ID)
			}
		}
		if !r.Unstarted && !transcript.HasConversation(b.transcript(r)) {
			return fmt.Errorf("session %s has no conversation", r.ID)
		}
		b.Records = append(b.Records, withoutGrants(r))
	}
	return nil
}

func (b *Bundle) transcript(r *session.Record) string {
	return filepath.Join(b.dir, r.ID, r.ClaudeSessionID+transcript.Extension)
}

// What Add did.
const (
	Imported  = "imported"
	Updated   = "updated"
	Unchanged = "unchanged"
)

// Add stores one of the Records. If known is not nil, the store has the session
// already: it then only takes a longer continuation, and keeps its own settings.
func (b *Bundle) Add(store *session.Store, r, known *session.Record) (outcome string, err error) {
	local := cmp.Or(known, r)
	diverged := fault.Errorf(fault.Conflict, "session %s has gone on differently here and in the bundle, so it was left alone", local.Title()).
		WithHint("to have both, fork it where it was exported: perclst export $(perclst rewind " + r.ShortID() + " 0)")
	if local.ClaudeSessionID != r.ClaudeSessionID {
		return "", diverged
	}
	claim, err := store.Claim(local)
	if err != nil {
		return "", err
	}
	defer claim.Release()
	arrived, longer := b.transcript(r), disk.Exists(b.transcript(r))
	if ours := store.Keep(local); ours != "" && longer {
		d, err := transcript.Compare(ours, arrived)
		if err != nil {
			return "", err
		}
		if longer = d.TheirsHasMore; longer && d.OursHasMore {
			return "", diverged
		}
	}
	if disk.Exists(arrived) {
		if err := transcript.Receive(store.KeptPath(local), arrived); err != nil {
			return "", err
		}
	}
	switch {
	case known == nil:
		return Imported, store.Create(r) // last: until then the files are no session
	case !longer:
		return Unchanged, nil
	}
	_, err = store.Update(known.ID, func(record *session.Record) { record.Metadata.Status, record.Unstarted = r.Metadata.Status, false })
	return Updated, err
}
