package content

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"perclst/lib/git"
)

// Copy copies the files that a capture of the work tree from would hold into the empty folder to, with their modes
// and times. It reads each file once, and the next capture of to need not read it again.
func (s *Store) Copy(ctx context.Context, from, to string) (map[string]*git.Written, error) {
	index, err := readIndex(git.Repo{Dir: from}.Until(ctx))
	if err != nil {
		return nil, err
	}
	nodes, err := walk(ctx, from, index, []string{string(s.home)})
	if err != nil {
		return nil, err
	}
	nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n.reason != "" })
	folders := byFolder(nodes)
	copies := make([][]copied, len(folders))
	err = inParallel(ctx, len(folders), func(i int) (err error) {
		copies[i], err = s.copyNeighbours(from, to, folders[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	written := make(map[string]*git.Written, len(nodes))
	for _, file := range slices.Concat(copies...) {
		written[file.path] = file.written
	}
	s.rememberWritten(to, written)
	return written, nil
}

// copied is the copy of the file at path.
type copied struct {
	path    string
	written *git.Written
}

// byFolder keeps neighbours together, because only one file at a time can be made in a folder.
func byFolder(nodes []*node) (folders [][]*node) {
	position := map[string]int{}
	for _, n := range nodes {
		i, known := position[parent(n.path)]
		if !known {
			i = len(folders)
			position[parent(n.path)] = i
			folders = append(folders, nil)
		}
		folders[i] = append(folders[i], n)
	}
	return folders
}

// folderCopy copies files from one open folder to another. Bare descriptors and names take half the time that whole
// paths and os.File do.
type folderCopy struct {
	store    *Store
	from, to int
	buffer   []byte
}

// copyNeighbours copies the files of one folder. Those that have gone, or cannot be read, are left out.
func (s *Store) copyNeighbours(from, to string, nodes []*node) (copies []copied, err error) {
	folder := parent(nodes[0].path)
	fromDir, err := os.Open(filepath.Join(from, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer fromDir.Close()
	if err := os.MkdirAll(filepath.Join(to, folder), fs.ModePerm); err != nil {
		return nil, err
	}
	toDir, err := os.Open(filepath.Join(to, folder))
	if err != nil {
		return nil, err
	}
	defer toDir.Close()
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	c := &folderCopy{store: s, from: int(fromDir.Fd()), to: int(toDir.Fd()), buffer: buffer[:]}
	copies = make([]copied, 0, len(nodes))
	for _, n := range nodes {
		copyOne := c.copyFile
		if n.is(unix.S_IFLNK) {
			copyOne = c.copyLink
		}
		written, err := copyOne(path.Base(n.path), n.stamp)
		if errors.Is(err, errUnreadable) {
			continue
		}
		if err != nil {
			return nil, &fs.PathError{Op: "copy", Path: filepath.Join(from, n.path), Err: err}
		}
		copies = append(copies, copied{n.path, written})
	}
	return copies, nil
}

func (c *folderCopy) copyLink(name string, _ stamp) (*git.Written, error) {
	size, err := unix.Readlinkat(c.from, name, c.buffer)
	if err != nil {
		return nil, errors.Join(errUnreadable, err)
	}
	target := string(c.buffer[:size])
	if err := unix.Symlinkat(target, c.to, name); err != nil {
		return nil, err
	}
	object, err := c.store.Add([]byte(target))
	if err != nil {
		return nil, err
	}
	written := &git.Written{Object: object}
	return written, unix.Fstatat(c.to, name, &written.Stat, unix.AT_SYMLINK_NOFOLLOW)
}

func (c *folderCopy) copyFile(name string, listed stamp) (*git.Written, error) {
	source, err := unix.Openat(c.from, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, errors.Join(errUnreadable, err)
	}
	if err != nil {
		return nil, err
	}
	defer unix.Close(source)
	mode := listed.mode & uint32(fs.ModePerm)
	file, err := unix.Openat(c.to, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
	if err != nil {
		return nil, err
	}
	object, err := c.copyBytes(source, file, listed.size)
	if err := errors.Join(err, unix.Close(file)); err != nil {
		return nil, err
	}
	// Git reads a file again and again for as long as it is no older than the index.
	modified := unix.NsecToTimespec(listed.modified)
	if err := unix.UtimesNanoAt(c.to, name, []unix.Timespec{modified, modified}, 0); err != nil {
		return nil, err
	}
	written := &git.Written{Object: object}
	if err := unix.Fstatat(c.to, name, &written.Stat, 0); err != nil {
		return nil, err
	}
	if stampOf(&written.Stat).mode&uint32(fs.ModePerm) == mode {
		return written, nil
	}
	if err := unix.Fchmodat(c.to, name, mode, 0); err != nil { // the umask has narrowed it
		return nil, err
	}
	return written, unix.Fstatat(c.to, name, &written.Stat, 0)
}

// copyBytes returns the object of what it copied, or "" if the file's size has changed since it was listed.
func (c *folderCopy) copyBytes(from, to int, listedSize int64) (string, error) {
	sum := c.store.newHash()
	fmt.Fprintf(sum, "blob %d\x00", listedSize)
	for size := int64(0); ; {
		count, err := unix.Read(from, c.buffer)
		if err != nil {
			return "", err
		}
		sum.Write(c.buffer[:count])
		for rest := c.buffer[:count]; len(rest) > 0; {
			written, err := unix.Write(to, rest)
			if err != nil {
				return "", err
			}
			rest = rest[written:]
		}
		size += int64(count)
		if size == listedSize && count < len(c.buffer) {
			return hex.EncodeToString(sum.Sum(nil)), nil
		}
		if count == 0 {
			return "", nil
		}
	}
}

// Folders returns the folders that hold a state's files, at any depth.
func (s *Store) Folders(state State) (map[string]bool, error) {
	entries, err := s.allEntries(state)
	folders := map[string]bool{}
	for _, e := range entries {
		path := strings.TrimSuffix(e.path, "/")
		for folder := parent(path); folder != "" && !folders[folder]; folder = parent(folder) {
			folders[folder] = true
		}
	}
	return folders, err
}

// MadeBefore reports whether the disk says that the file at path was made before a moment.
func MadeBefore(path string, moment time.Time) bool { return born(path, moment).Before(moment) }
