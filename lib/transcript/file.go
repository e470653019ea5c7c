package transcript

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"perclst/lib/disk"
	"perclst/lib/fault"
)

// File is a transcript being read.
type File struct {
	Path string // "" for a stream
	Size int64
	// Progress, if set, counts the bytes that have been read.
	Progress *atomic.Int64
	// Alone keeps the work on one goroutine, for a caller that reads many files at once.
	Alone bool

	file    *os.File
	regular bool
	log     *fault.Log
	peeking bool // the reader will probably stop after the first records
	scanned bool // its bad lines have been reported
}

// Open opens the transcript at path; "" and "-" are stdin.
func Open(path string, log *fault.Log) (*File, error) {
	if path == "" || path == "-" {
		return &File{file: os.Stdin, log: log}, nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Errorf(fault.TranscriptNotFound, "there is no file %s", path)
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		file.Close()
		return nil, fault.Errorf(fault.InvalidInput, "%s is not a file", path)
	}
	return &File{Path: path, Size: info.Size(), file: file, regular: info.Mode().IsRegular(), log: log}, nil
}

// likelyLines sizes tables up front, by the average line of real files.
func (f *File) likelyLines() int { return int(min(f.Size/2000, 1<<20)) }

// delayCollection puts the process's next garbage collection off until the heap has 32 MB.
// Tables only grow, so it would find nothing, and scanning their untouched room is slow.
// With idList, it saves over a tenth of the time of analyze on 100 MB.
var delayCollection = sync.OnceFunc(func() {
	usual := debug.SetGCPercent(800)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
})

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// spool makes a stream readable more than once.
func (f *File) spool() error {
	if f.regular {
		return nil
	}
	temporary, err := disk.TempFile()
	if err != nil {
		return err
	}
	_, err = io.Copy(temporary, f.file)
	f.file = temporary
	f.regular = true
	return err
}

// where names a line for a message.
func (f *File) where(number int) string {
	if f.Path == "" {
		return fmt.Sprint("line ", number)
	}
	return fmt.Sprintf("%s: line %d", f.Path, number)
}
