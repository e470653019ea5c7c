package bundle

import (
	"archive/tar"
	"bufio"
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
	if err := b.read(r); err != nil {
		b.Close()
		return nil, fault.Errorf(fault.InvalidInput, "the bundle cannot be imported: %v", err)
	}
	return b, nil
}

// Close removes what was unpacked.
func (b *Bundle) Close() { _ = os.RemoveAll(b.dir) } // else gc does

func (b *Bundle) read(r io.Reader) error {
	if err := b.extract(tar.NewReader(bufio.NewReader(r))); err != nil {
		return err
	}
	return b.readManifest()
}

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
		_, sparse := header.PAXRecords["GNU.sparse.major"]
		switch {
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
	return transcript.PathIn(filepath.Join(b.dir, r.ID), r.ClaudeSessionID)
}
