// Package bundle carries sessions between machines, as a tar file of
// manifest.json and, for each session, ID/ with its transcript and side files.
package bundle

import (
	"archive/tar"
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/sandbox"
	"perclst/lib/session"
	"perclst/lib/transcript"
)

const (
	manifestName = "manifest.json"
	version      = 1
)

type manifest struct {
	Version  int     `json:"version"`
	Sessions []entry `json:"sessions"`
}

// entry lists a session's files, by which a bundle that was cut short is known.
type entry struct {
	ID     string          `json:"id"`
	Record json.RawMessage `json:"record"`
	Files  []string        `json:"files"`
}

// withoutGrants returns a record that carries no permission.
func withoutGrants(r *session.Record) *session.Record {
	bare := *r
	bare.Version = session.Version
	bare.AllowedTools, bare.AlwaysAllowed = nil, nil
	bare.EditsAllowedIn = ""
	if bare.Sandbox != nil { // it stays confined
		bare.Sandbox = new(sandbox.Grants)
	}
	bare.Foreign = true
	bare.FirstPrompt = "" // it may hold a secret, or a part of one that no redactor would know
	bare.Pending = false
	bare.RewindSource, bare.RewindTo = "", ""
	if bare.Running() {
		bare.Metadata.Status = event.Interrupted
	}
	return &bare
}

// Export writes a bundle. redactor may be nil.
func Export(
	w io.Writer, store *session.Store, records []*session.Record, redactor *transcript.Redactor, log *fault.Log,
) error {
	contents := manifest{Version: version}
	dirs := map[string]string{} // that each session's files are read from
	for _, r := range records {
		e := entry{ID: r.ID, Record: withoutGrants(r).Encode(), Files: []string{}}
		path := store.Keep(r)
		if path == "" && !r.Unstarted {
			return session.NoTranscript(r)
		}
		if path != "" {
			e.Files = transcript.Files(path)
			dirs[r.ID] = filepath.Dir(path)
		}
		contents.Sessions = append(contents.Sessions, e)
	}
	encoded, err := jsonline.Marshal(contents)
	if err != nil {
		return err
	}

	out := bufio.NewWriterSize(w, 256<<10)
	p := packer{archive: tar.NewWriter(out), redactor: redactor, log: log}
	if err := p.add(manifestName, bytes.NewReader(encoded), int64(len(encoded))); err != nil {
		return err
	}
	for _, e := range contents.Sessions {
		for _, name := range e.Files {
			if err := p.addFile(e.ID+"/"+name, filepath.Join(dirs[e.ID], name)); err != nil {
				return err
			}
		}
	}
	if err := p.archive.Close(); err != nil {
		return err
	}
	return out.Flush()
}

// packer puts files in the archive.
type packer struct {
	archive  *tar.Writer
	redactor *transcript.Redactor
	log      *fault.Log
}

func (p packer) add(name string, content io.ReaderAt, size int64) error {
	header := &tar.Header{Name: name, Size: size, Mode: disk.FileMode, ModTime: time.Now()}
	if err := p.archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(p.archive, io.NewSectionReader(content, 0, size))
	return err
}

func (p packer) addFile(name, path string) error {
	file, err := p.open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat() // a running session's file may grow after this
	if err != nil {
		return err
	}
	return p.add(name, file, info.Size())
}

// open returns the file as it goes into a bundle.
func (p packer) open(path string) (*os.File, error) {
	if p.redactor == nil {
		return os.Open(path)
	}
	clean, err := disk.TempFile()
	if err != nil {
		return nil, err
	}
	if err := p.redact(clean, path); err != nil {
		clean.Close()
		return nil, err
	}
	return clean, nil
}

func (p packer) redact(clean *os.File, path string) error {
	if !strings.HasSuffix(path, transcript.Extension) {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		_, err = clean.WriteString(p.redactor.Text(string(content)))
		return err
	}
	f, err := transcript.Open(path, p.log)
	if err != nil {
		return err
	}
	defer f.Close()
	return p.redactor.Write(clean, f)
}
