package bundle

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"perclst/lib/config"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/session"
)

const (
	conversation = `{"parentUuid":null,"uuid":"u","type":"user","message":{"content":"hi"}}` + "\n"
	listing      = `{"version":1,"sessions":[{"id":"s","files":["s.jsonl"],` +
		`"record":{"created_at":"2026-01-01T00:00:00Z","working_dir":"/p",` +
		`"allowed_tools":["Bash"],"always_allowed":["Write"],"claude_session_id":"s"}}]}`
)

func archive(manifest string, extra ...tar.Header) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	_ = packer{archive: w}.add(manifestName, strings.NewReader(manifest), int64(len(manifest)))
	_ = packer{archive: w}.add("s/s.jsonl", strings.NewReader(conversation), int64(len(conversation)))
	for _, header := range extra {
		_ = w.WriteHeader(&header)
	}
	_ = w.Close()
	return out.Bytes()
}

var refused = map[string][]byte{
	"leads outside":    archive(listing, tar.Header{Name: "../../escaped"}),
	`"/tmp/escaped"`:   archive(listing, tar.Header{Name: "/tmp/escaped"}),
	"not a plain file": archive(listing, tar.Header{Name: "s/s/link", Typeflag: tar.TypeSymlink, Linkname: "/"}),
	"larger than":      archive(listing, tar.Header{Name: "s/s/huge", Size: 1 << 40}),
	"damaged":          archive(strings.Replace(listing, `"claude_session_id":"s"`, `"claude_session_id":"../x"`, 1)),
	`"../s"`:           archive(strings.Replace(listing, `"id":"s"`, `"id":"../s"`, 1)),
	"version 2":        archive(strings.Replace(listing, `"version":1`, `"version":2`, 1)),
	"is missing":       archive(listing)[:1024],
	"unexpected EOF":   archive(listing)[:1540],
	"no tar file":      []byte("just text"),
	"no readable":      nil,
}

// take imports a bundle, and fails the test if any file appears outside the store.
func take(t *testing.T, data []byte) (*session.Store, error) {
	t.Helper()
	root := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", root+"/claude")
	dir := home.Dir(root + "/a/b/home")
	store := session.Open(&config.Config{Home: dir, SessionsDir: dir.Sessions()}, &fault.Log{Out: io.Discard})
	b, err := Unpack(bytes.NewReader(data), dir)
	if err == nil {
		for _, r := range b.Records {
			_, err = b.Add(store, r, nil)
		}
		b.Close()
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && (!strings.HasPrefix(path, string(dir)) || strings.HasPrefix(path, dir.Scratch()) ||
			!entry.Type().IsRegular()) {
			t.Errorf("the import left %s", path)
		}
		return nil
	})
	return store, err
}

func TestBadBundlesImportNothing(t *testing.T) {
	for cause, data := range refused {
		store, err := take(t, data)
		if records, _ := store.Select(nil); !fault.Is(err, fault.InvalidInput) ||
			!strings.Contains(err.Error(), cause) || records != nil {
			t.Errorf("%s: got %v and %d sessions", cause, err, len(records))
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(archive(listing))
	for _, data := range refused {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		store, err := take(t, data)
		records, _ := store.Select(nil)
		if bytes.Equal(data, archive(listing)) && len(records) != 1 {
			t.Fatalf("a good bundle was refused: %v", err)
		}
		for _, r := range records {
			if r.AllowedTools != nil || r.AlwaysAllowed != nil {
				t.Fatalf("permissions came along: %+v", r)
			}
		}
	})
}
