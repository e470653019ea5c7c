package workspace

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"perclst/lib/content"
	"perclst/lib/disk"
)

const (
	// special is a socket, a pipe or a device, which cannot be saved.
	special content.Kind = "special"

	modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

	// The only two modes that git knows. A new file that has one of them follows the umask.
	plainFile    fs.FileMode = 0o644
	plainProgram fs.FileMode = 0o755
)

// survey reads a work tree without following its links. It remembers the names in each folder, and nothing else.
type survey struct {
	root    string
	newHash func() hash.Hash
	edited  map[string]bool
	folders map[string]*listing
	buffer  []byte
}

type listing struct {
	names map[string]bool
	// byFolded is made when a name turns out to be spelled in another way.
	byFolded map[string]string
}

func newSurvey(change Change) (*survey, error) {
	t := &survey{
		root: change.Root, newHash: sha1.New,
		edited: map[string]bool{}, folders: map[string]*listing{}, buffer: make([]byte, 64<<10),
	}
	for _, edit := range change.Edits {
		t.edited[edit.Path] = true
		if max(len(edit.Before.Object), len(edit.After.Object)) == hex.EncodedLen(sha256.Size) {
			t.newHash = sha256.New
		}
	}
	_, err := os.Stat(t.root)
	return t, err
}

func (t *survey) full(name string) string { return filepath.Join(t.root, name) }

// parents returns the folders above a path, outermost first.
func parents(name string) []string {
	var folders []string
	for i := range len(name) {
		if name[i] == '/' {
			folders = append(folders, name[:i])
		}
	}
	return folders
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// list returns the names in a folder, which is spelled as on the disk. What is not a folder has none.
func (t *survey) list(folder string) (*listing, error) {
	if known := t.folders[folder]; known != nil {
		return known, nil
	}
	l := &listing{}
	if t.isFolder(folder) {
		names, err := disk.Names(t.full(folder))
		if err != nil {
			return nil, err
		}
		l.names = make(map[string]bool, len(names))
		for _, name := range names {
			l.names[name] = true
		}
	}
	t.folders[folder] = l
	return l, nil
}

// spelling returns a path as the disk spells as much of it as exists.
func (t *survey) spelling(name string) (string, error) {
	spelled := "."
	for part := range strings.SplitSeq(name, "/") {
		l, err := t.list(spelled)
		if err != nil {
			return "", err
		}
		if len(l.names) > 0 && !l.names[part] {
			_, err := os.Lstat(t.full(path.Join(spelled, part)))
			if err == nil {
				part = l.otherSpelling(part)
			} else if !isMissing(err) {
				return "", err
			}
		}
		spelled = path.Join(spelled, part)
	}
	return spelled, nil
}

func (l *listing) otherSpelling(name string) string {
	if l.byFolded == nil {
		l.byFolded = make(map[string]string, len(l.names))
		for listed := range l.names {
			l.byFolded[disk.Fold(listed)] = listed
		}
	}
	if listed, ok := l.byFolded[disk.Fold(name)]; ok {
		return listed
	}
	return name
}

// foldsNames reports whether the disk ignores the case of names, as far as those in the root can show it.
func (t *survey) foldsNames() (bool, error) {
	l, err := t.list(".")
	if err != nil {
		return false, err
	}
	for name := range l.names {
		if upper := strings.ToUpper(name); utf8.ValidString(name) && !l.names[upper] {
			return disk.Exists(t.full(upper)), nil
		}
	}
	return false, nil
}

// obstacle returns the file or link that stands where a folder above name should be, or "".
func (t *survey) obstacle(name string) string {
	for _, folder := range parents(name) {
		info, err := os.Lstat(t.full(folder))
		if err != nil {
			return "" // using the path reports what matters
		}
		if !info.IsDir() {
			return folder
		}
	}
	return ""
}

func (t *survey) isFolder(name string) bool {
	info, err := os.Lstat(t.full(name))
	return err == nil && info.IsDir() && t.obstacle(name) == ""
}

// behindLink reports whether name exists only by way of a link that the change knows nothing about.
func (t *survey) behindLink(name string) bool {
	link := t.obstacle(name)
	return link != "" && !t.edited[link] && disk.Exists(t.full(name))
}

// look returns what a path holds now. A folder counts as nothing.
func (t *survey) look(name string) (content.Version, error) { return t.read(name, io.Discard) }

// read is look that also copies the bytes of a file, or the target of a link.
func (t *survey) read(name string, to io.Writer) (content.Version, error) {
	if t.obstacle(name) != "" {
		return content.Version{}, nil
	}
	info, err := os.Lstat(t.full(name))
	switch {
	case isMissing(err):
		return content.Version{}, nil
	case err != nil:
		return content.Version{}, err
	case info.IsDir():
		return content.Version{}, nil
	case info.Mode().IsRegular():
		file, err := os.OpenFile(t.full(name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != nil {
			return content.Version{}, err
		}
		defer file.Close()
		object, err := t.blobID(info.Size(), file, to)
		return content.Version{Kind: content.File, Mode: info.Mode() & modeBits, Object: object}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(t.full(name))
		if err != nil {
			return content.Version{}, err
		}
		object, err := t.blobID(int64(len(target)), strings.NewReader(target), to)
		return content.Version{Kind: content.Link, Object: object}, err
	default:
		return content.Version{Kind: special}, nil
	}
}

// blobID names bytes as git does. A file that is growing gets an id that matches nothing.
func (t *survey) blobID(size int64, from io.Reader, to io.Writer) (string, error) {
	sum := t.newHash()
	fmt.Fprintf(sum, "blob %d\x00", size)
	_, err := io.CopyBuffer(io.MultiWriter(sum, to), io.LimitReader(from, size+1), t.buffer)
	return hex.EncodeToString(sum.Sum(nil)), err
}
