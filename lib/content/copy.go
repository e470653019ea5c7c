package content

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"perclst/lib/git"
)

// Copy copies the files that a capture of the work tree from would hold into the empty folder to, with their modes
// and times. It reads each file once, and the next capture of to need not read it again.
func (s *Store) Copy(ctx context.Context, from, to string) (map[string]git.Written, error) {
	nodes, err := walk(ctx, from, []string{string(s.home)})
	if err != nil {
		return nil, err
	}
	nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n.reason != "" })
	folders := byFolder(nodes)
	copies := make([]map[string]git.Written, len(folders))
	err = inParallel(ctx, len(folders), func(i int) (err error) {
		copies[i], err = s.copyNeighbours(from, to, folders[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	// Nobody else writes to the copies before this returns, so only the newest can change within their stamp's time.
	finished := time.Now()
	written := make(map[string]git.Written, len(nodes))
	for i, folder := range folders {
		for _, n := range folder {
			if file, copied := copies[i][n.path]; copied {
				written[n.path] = file
				n.stamp = stampOf(&file.Stat)
				n.object = file.Object
				n.settled = file.Object != "" && n.isOlderThan(finished)
			}
		}
	}
	s.writeCache(to, nodes)
	return written, nil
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

// copyNeighbours copies the files of one folder. Those that have gone, or cannot be read, are left out.
func (s *Store) copyNeighbours(from, to string, nodes []*node) (map[string]git.Written, error) {
	if err := os.MkdirAll(filepath.Join(to, parent(nodes[0].path)), fs.ModePerm); err != nil {
		return nil, err
	}
	written := make(map[string]git.Written, len(nodes))
	for _, n := range nodes {
		copyOne := s.copyFile
		if n.is(unix.S_IFLNK) {
			copyOne = s.copyLink
		}
		file, err := copyOne(filepath.Join(from, n.path), filepath.Join(to, n.path), n.stamp)
		if errors.Is(err, errUnreadable) {
			continue
		}
		if err != nil {
			return nil, err
		}
		written[n.path] = file
	}
	return written, nil
}

func (s *Store) copyLink(from, to string, _ stamp) (written git.Written, err error) {
	target, err := os.Readlink(from)
	if err != nil {
		return written, errors.Join(errUnreadable, err)
	}
	if err := os.Symlink(target, to); err != nil {
		return written, err
	}
	written.Object, err = s.encode(io.Discard, int64(len(target)), strings.NewReader(target))
	if err != nil {
		return written, err
	}
	return written, unix.Lstat(to, &written.Stat)
}

// copyFile gives no object for a file whose size has changed since it was listed.
func (s *Store) copyFile(from, to string, listed stamp) (written git.Written, err error) {
	source, err := os.OpenFile(from, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return written, errors.Join(errUnreadable, err)
	}
	if err != nil {
		return written, err
	}
	defer source.Close()
	mode := fs.FileMode(listed.mode).Perm()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL|unix.O_NONBLOCK, mode)
	if err != nil {
		return written, err
	}
	defer file.Close()

	sum := s.newHash()
	fmt.Fprintf(sum, "blob %d\x00", listed.size)
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	size, err := io.CopyBuffer(sum, io.TeeReader(source, file), buffer[:])
	if err != nil {
		return written, err
	}
	if size == listed.size {
		written.Object = hex.EncodeToString(sum.Sum(nil))
	}
	if err := file.Chmod(mode); err != nil { // the umask has narrowed it
		return written, err
	}
	// Git reads a file again and again for as long as it is no older than the index.
	if err := os.Chtimes(to, time.Time{}, time.Unix(0, listed.modified)); err != nil {
		return written, err
	}
	if err := unix.Fstat(int(file.Fd()), &written.Stat); err != nil {
		return written, err
	}
	return written, file.Close()
}

// Folders returns the folders that hold a state's files, at any depth.
func (s *Store) Folders(state State) (map[string]bool, error) {
	pages, err := s.pagesOf(state)
	if err != nil {
		return nil, err
	}
	entries, err := s.entriesIn(pages)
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
