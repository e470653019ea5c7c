// Package bundle carries sessions between machines, as a tar file of
// manifest.json and, for each session, ID/ with its transcript and side files.
package bundle

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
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
	bare.AllowedTools, bare.AlwaysAllowed, bare.Foreign = nil, nil, true
	bare.Version, bare.Pending, bare.RewindSource, bare.RewindTo = session.Version, false, "", ""
	if bare.Running() {
		bare.Metadata.Status = event.Interrupted
	}
	return &bare
}

// Export writes a bundle. redactor may be nil.
func Export(w io.Writer, store *session.Store, records []*session.Record, redactor *transcript.Redactor, log *fault.Log) error {
	contents := manifest{Version: version}
	dirs := map[string]string{}
	for _, r := range records {
		e := entry{ID: r.ID, Record: withoutGrants(r).Encode(), Files: []string{}}
		if path := store.Keep(r); path != "" {
			e.Files, dirs[r.ID] = transcript.Files(path), filepath.Dir(path)
		} else if !r.Unstarted {
			return session.NoTranscript(r)
		}
		contents.Sessions = append(contents.Sessions, e)
	}
	encoded, err := jsonline.Marshal(contents)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 256<<10)
	archive := tar.NewWriter(out)
	if err := add(archive, manifestName, bytes.NewReader(encoded)); err != nil {
		return err
	}
	for _, e := range contents.Sessions {
		for _, name := range e.Files {
			content, err := open(filepath.Join(dirs[e.ID], name), redactor, log)
			if err != nil {
				return err
			}
			if err := cmp.Or(add(archive, e.ID+"/"+name, content), content.Close()); err != nil {
				return err
			}
		}
	}
	return cmp.Or(archive.Close(), out.Flush())
}

func add(archive *tar.Writer, name string, content interface {
	io.Seeker
	io.ReaderAt
},
) error {
	size, err := content.Seek(0, io.SeekEnd) // a running session's file may grow after this
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: disk.FileMode, ModTime: time.Now()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, io.NewSectionReader(content, 0, size))
	return err
}

// open returns the file as it goes into a bundle.
func open(path string, redactor *transcript.Redactor, log *fault.Log) (*os.File, error) {
	if redactor == nil {
		return os.Open(path)
	}
	clean, err := disk.TempFile()
	if err != nil {
		return nil, err
	}
	if !strings.HasSuffix(path, transcript.Extension) {
		content, err := os.ReadFile(path)
		if err == nil {
			_, err = clean.WriteString(redactor.Text(string(content)))
		}
		return clean, err
	}
	f, err := transcript.Open(path, log)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return clean, redactor.Write(clean, f)
}
