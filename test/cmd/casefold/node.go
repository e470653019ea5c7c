//go:build linux

package main

import (
	"context"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// scaffoldDepth is how many levels of folders the kernel may remember, which saves most lookups.
// They are those of t.TempDir and the one below, which no test removes under another spelling.
const scaffoldDepth = 3

// node is a file or folder under one spelling. Its methods pass FUSE's requests on to the backing folder.
type node struct {
	fs.Inode
	volume *volume
}

var (
	_ fs.NodeCreater = (*node)(nil)
	_ fs.NodeOpener  = (*node)(nil)
)

// stored returns the backing path of a child, or with "" of the node itself.
func (n *node) stored(name string) string { return n.volume.locate(filepath.Join(n.Path(nil), name)) }

func (n *node) Lookup(ctx context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	typed := filepath.Join(n.Path(nil), name)
	path := n.volume.locate(typed)
	var stat syscall.Stat_t
	if err := syscall.Lstat(path, &stat); err != nil {
		return nil, fs.ToErrno(err)
	}
	out.FromStat(&stat)
	identity := fs.StableAttr{Mode: stat.Mode, Ino: stat.Ino}
	if path != filepath.Join(n.volume.backing, typed) {
		// Another spelling needs a node of its own. Linux drops a rename between two names
		// of one node, and it would change what getcwd says in a folder that has two.
		identity.Gen = uint64(crc32.ChecksumIEEE([]byte(typed)))
	} else if stat.Mode&syscall.S_IFMT == syscall.S_IFDIR && strings.Count(typed, "/") < scaffoldDepth {
		out.SetEntryTimeout(time.Minute)
	}
	return n.NewInode(ctx, &node{volume: n.volume}, identity), 0
}

// add makes a child by calling create with its backing path.
func (n *node) add(
	ctx context.Context, name string, out *fuse.EntryOut, create func(path string) error,
) (*fs.Inode, syscall.Errno) {
	n.volume.learn(name)
	if err := create(n.stored(name)); err != nil {
		return nil, fs.ToErrno(err)
	}
	return n.Lookup(ctx, name, out)
}

func (n *node) Mkdir(ctx context.Context, name string, mode uint32, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.add(ctx, name, out, func(path string) error { return syscall.Mkdir(path, mode) })
}

func (n *node) Mknod(
	ctx context.Context, name string, mode, device uint32, out *fuse.EntryOut,
) (*fs.Inode, syscall.Errno) {
	return n.add(ctx, name, out, func(path string) error { return syscall.Mknod(path, mode, int(device)) })
}

func (n *node) Symlink(ctx context.Context, target, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.add(ctx, name, out, func(path string) error { return syscall.Symlink(target, path) })
}

func (n *node) Link(
	ctx context.Context, target fs.InodeEmbedder, name string, out *fuse.EntryOut,
) (*fs.Inode, syscall.Errno) {
	return n.add(ctx, name, out, func(path string) error { return syscall.Link(target.(*node).stored(""), path) })
}

func (n *node) Create(
	ctx context.Context, name string, flags, mode uint32, out *fuse.EntryOut,
) (*fs.Inode, fs.FileHandle, uint32, syscall.Errno) {
	var fd int
	child, errno := n.add(ctx, name, out, func(path string) (err error) {
		fd, err = syscall.Open(path, backingFlags(flags)|syscall.O_CREAT, mode)
		return err
	})
	if errno != 0 {
		return nil, nil, 0, errno
	}
	return child, newFile(fd), 0, 0
}

func (n *node) Open(_ context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	fd, err := syscall.Open(n.stored(""), backingFlags(flags), 0)
	if err != nil {
		return nil, 0, fs.ToErrno(err)
	}
	return newFile(fd), 0, 0
}

// file is an open file whose reads and writes all come through this process.
type file struct{ *fs.LoopbackFile }

func newFile(fd int) file { return file{fs.NewLoopbackFileFromOS(os.NewFile(uintptr(fd), ""))} }

// PassthroughFd declines the kernel's short cut, with which opening one file many times at once fails with EIO.
func (file) PassthroughFd() (int, bool) { return 0, false }

// backingFlags drops O_APPEND, because the kernel gives the offset of each write.
func backingFlags(flags uint32) int {
	return int(flags&^(syscall.O_APPEND|fuse.FMODE_EXEC)) | syscall.O_CLOEXEC
}

// Rename keeps the name of a file that it replaces, as APFS does, unless only the spelling changes.
func (n *node) Rename(
	_ context.Context, name string, parent fs.InodeEmbedder, newName string, flags uint32,
) syscall.Errno {
	n.volume.learn(newName)
	from, to := n.stored(name), parent.(*node).stored(newName)
	if from == to {
		to = filepath.Join(filepath.Dir(to), newName)
	}
	return fs.ToErrno(unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, uint(flags)))
}

func (n *node) Unlink(_ context.Context, name string) syscall.Errno {
	return fs.ToErrno(syscall.Unlink(n.stored(name)))
}

func (n *node) Rmdir(_ context.Context, name string) syscall.Errno {
	return fs.ToErrno(syscall.Rmdir(n.stored(name)))
}

func (n *node) Readdir(context.Context) (fs.DirStream, syscall.Errno) {
	return fs.NewLoopbackDirStream(n.stored(""))
}

func (n *node) Readlink(context.Context) ([]byte, syscall.Errno) {
	target, err := os.Readlink(n.stored(""))
	return []byte(target), fs.ToErrno(err)
}

// Fsync does nothing, because the volume does not outlive its command.
func (n *node) Fsync(context.Context, fs.FileHandle, uint32) syscall.Errno { return 0 }

func (n *node) Statfs(_ context.Context, out *fuse.StatfsOut) syscall.Errno {
	var stat syscall.Statfs_t
	err := syscall.Statfs(n.volume.backing, &stat)
	out.FromStatfsT(&stat)
	return fs.ToErrno(err)
}

func (n *node) Getattr(ctx context.Context, handle fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	if open, ok := handle.(fs.FileGetattrer); ok {
		return open.Getattr(ctx, out)
	}
	var stat syscall.Stat_t
	err := syscall.Lstat(n.stored(""), &stat)
	out.FromStat(&stat)
	return fs.ToErrno(err)
}

func (n *node) Setattr(
	ctx context.Context, handle fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut,
) syscall.Errno {
	if open, ok := handle.(fs.FileSetattrer); ok {
		return open.Setattr(ctx, in, out)
	}
	if err := setAttributes(n.stored(""), in); err != nil {
		return fs.ToErrno(err)
	}
	return n.Getattr(ctx, nil, out)
}

// setAttributes leaves the owner alone: one user has the whole volume.
func setAttributes(path string, in *fuse.SetAttrIn) error {
	if mode, ok := in.GetMode(); ok {
		if err := syscall.Chmod(path, mode); err != nil {
			return err
		}
	}
	if size, ok := in.GetSize(); ok {
		if err := syscall.Truncate(path, int64(size)); err != nil {
			return err
		}
	}
	if modified, ok := in.GetMTime(); ok {
		times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(modified.UnixNano())}
		return unix.UtimesNanoAt(unix.AT_FDCWD, path, times, unix.AT_SYMLINK_NOFOLLOW)
	}
	return nil
}
