package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"os"

	"golang.org/x/sys/unix"
)

// Written is a file that has just been put into a work tree.
type Written struct {
	// Object is the blob id of its bytes, or "" if that is not known.
	Object string
	Stat   unix.Stat_t
}

// The layout of an index, from gitformat-index(5).
const (
	indexHeaderSize = 12
	entryStatSize   = 40
	entryModeOffset = 24
	entryFlagsSize  = 2
)

var errIndexFormat = errors.New("git wrote an index in a form that is not known")

// StartIndex gives a new work tree, which nobody else uses yet, the index of its HEAD. It tells git which of the
// written files are unchanged. Git has no command for that but one that reads them all, which doubles the time of
// making a worktree. It returns the paths in the index, each with whether git now knows its file.
func (r Repo) StartIndex(written map[string]*Written) (tracked map[string]bool, err error) {
	_, err = r.With("GIT_INDEX_VERSION=2").
		Run("-c", "index.sparse=false", "read-tree", "--no-recurse-submodules", "HEAD")
	if err != nil {
		return nil, err
	}
	path, err := r.Path("index")
	if err != nil {
		return nil, err
	}
	format, err := r.Run("rev-parse", "--show-object-format")
	if err != nil {
		return nil, err
	}
	sum := sha1.New()
	if format == "sha256" {
		sum = sha256.New()
	}
	index, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	tracked, err = stampEntries(index, sum, written)
	if err != nil {
		return nil, err
	}
	return tracked, os.WriteFile(path, index, 0)
}

// stampEntries fills in the file facts of the entries whose bytes were written, and renews the checksum.
func stampEntries(index []byte, sum hash.Hash, written map[string]*Written) (tracked map[string]bool, err error) {
	end := len(index) - sum.Size()
	if end < indexHeaderSize || !bytes.HasPrefix(index, []byte("DIRC\x00\x00\x00\x02")) {
		return nil, errIndexFormat
	}
	tracked = make(map[string]bool, len(written))
	nameOffset := entryStatSize + sum.Size() + entryFlagsSize
	at := indexHeaderSize
	for range binary.BigEndian.Uint32(index[8:]) {
		if at+nameOffset >= end {
			return nil, errIndexFormat
		}
		entry := index[at:end]
		name, _, _ := bytes.Cut(entry[nameOffset:], []byte{0})
		object := hex.EncodeToString(entry[entryStatSize : entryStatSize+sum.Size()])
		file := written[string(name)]
		known := file != nil && file.Object == object
		if known {
			stampEntry(entry, &file.Stat)
		}
		tracked[string(name)] = known
		at += (nameOffset + len(name) + 8) &^ 7 // NULs fill it up to a multiple of eight
	}
	sum.Write(index[:end])
	copy(index[end:], sum.Sum(nil))
	return tracked, nil
}

// stampEntry leaves the mode as the commit has it, so that git still sees a change of mode.
func stampEntry(entry []byte, stat *unix.Stat_t) {
	mode := binary.BigEndian.Uint32(entry[entryModeOffset:])
	for i, number := range [...]uint32{
		uint32(stat.Ctim.Sec), uint32(stat.Ctim.Nsec), uint32(stat.Mtim.Sec), uint32(stat.Mtim.Nsec),
		uint32(stat.Dev), uint32(stat.Ino), mode, stat.Uid, stat.Gid, uint32(stat.Size),
	} {
		binary.BigEndian.PutUint32(entry[4*i:], number)
	}
}
