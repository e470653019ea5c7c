package content

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// MovedIn returns the edited paths that may hold the only copy of a file that before did not see, such as an ignored
// one under a new name. Each has the path that its very bytes are known to have left empty, or else "".
// Both states must have been captured by this process.
func MovedIn(root string, before, after State, edits []Edit) map[string]string {
	if before.seen == nil || after.seen == nil || len(edits) == 0 {
		return nil
	}
	moves := newMoves(root, before.seen, after.seen)
	moved := map[string]string{}
	claimed := map[string]bool{} // two hard links can come from one place
	for _, edit := range edits {
		n := moves.present[edit.Path]
		if n == nil || edit.After.Kind != File {
			continue
		}
		if origin := moves.origin(n); origin != "" && !claimed[origin] {
			claimed[origin] = true
			moved[edit.Path] = origin
		} else if moves.isFromElsewhere(n) || edit.Before.Kind == Absent && moves.lostSizes[n.size] {
			moved[edit.Path] = ""
		}
	}
	return moved
}

// moves knows where files were at one moment, and where they are at a later one.
type moves struct {
	root    string
	began   time.Time
	present map[string]*node
	visible map[fileID]bool
	ignored map[fileID]*node
	// lostSizes are those of the unseen files that are gone, and may have been copied first.
	lostSizes map[int64]bool
}

func newMoves(root string, before, after *sighting) *moves {
	m := &moves{
		root: root, began: before.began, present: map[string]*node{},
		visible: map[fileID]bool{}, ignored: map[fileID]*node{}, lostSizes: map[int64]bool{},
	}
	remaining := map[fileID]stamp{}
	for _, n := range after.nodes {
		m.present[n.path] = n
		remaining[n.id] = n.stamp
	}
	for _, n := range before.nodes {
		if n.reason == "" {
			m.visible[n.id] = true
			continue
		}
		if n.reason == Ignored {
			m.ignored[n.id] = n
		}
		renamed := n.hasBytesOf(remaining[n.id])
		if m.present[n.path] == nil && !renamed && n.is(unix.S_IFREG) && n.size > 0 {
			m.lostSizes[n.size] = true
		}
	}
	return m
}

// hasBytesOf reports whether two stamps are of one file, which was at most renamed or given a mode between them.
func (s stamp) hasBytesOf(other stamp) bool {
	return s.id == other.id && s.size == other.size && s.modified == other.modified
}

// isFromElsewhere reports whether a file existed before, out of sight.
func (m *moves) isFromElsewhere(n *node) bool {
	if m.visible[n.id] {
		return false
	}
	// Many network and container disks do not say when a file was made. An inode is weaker proof, since it is reused.
	guess := time.Unix(0, n.modified)
	if m.hasIgnoredInode(n) {
		guess = time.Time{}
	}
	return born(filepath.Join(m.root, n.path), guess).Before(m.began)
}

// hasIgnoredInode reports whether a file, or a folder above it, has the inode of something that was ignored.
func (m *moves) hasIgnoredInode(n *node) bool {
	if m.ignored[n.id] != nil {
		return true
	}
	for folder := parent(n.path); folder != ""; folder = parent(folder) {
		if m.ignored[m.folderStamp(folder).id] != nil {
			return true
		}
	}
	return false
}

// folderStamp is the zero stamp for a folder that cannot be looked at.
func (m *moves) folderStamp(folder string) stamp {
	var stat unix.Stat_t
	if unix.Lstat(filepath.Join(m.root, folder), &stat) != nil {
		return stamp{}
	}
	return stampOf(&stat)
}

// origin returns the ignored path that a file has left unchanged, if that is known and nothing is there now.
func (m *moves) origin(n *node) string {
	origin := ""
	if old := m.ignored[n.id]; old != nil && old.hasBytesOf(n.stamp) && old.mode == n.mode {
		origin = old.path
	} else if n.isOlderThan(m.began) {
		origin = m.originByFolder(n.path)
	}
	if _, err := os.Lstat(filepath.Join(m.root, origin)); !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return origin
}

// originByFolder returns where an untouched file was, if it came along with an ignored folder.
func (m *moves) originByFolder(path string) string {
	const openToAll = 0o055
	for folder := parent(path); folder != ""; folder = parent(folder) {
		now := m.folderStamp(folder)
		if now.mode&openToAll != openToAll { // made anew, the folder would no longer be private
			return ""
		}
		if old := m.ignored[now.id]; old != nil && old.is(unix.S_IFDIR) {
			return old.path + path[len(folder):]
		}
		if !now.isOlderThan(m.began) { // it may have had another name
			return ""
		}
	}
	return ""
}
