package disk

import (
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// ReadStart reads a file into buffer until it ends or has given enough bytes. name is relative
// to dir, if that is not nil. It takes three system calls where os.ReadFile takes ten.
func ReadStart(dir *os.File, name string, buffer []byte, enough int) ([]byte, error) {
	at := unix.AT_FDCWD
	if dir != nil {
		at = int(dir.Fd())
	}
	fd, err := unix.Openat(at, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for buffer = buffer[:0]; len(buffer) == 0 || len(buffer) == cap(buffer) && len(buffer) < enough; {
		buffer = slices.Grow(buffer, 4096)
		n, err := unix.Read(fd, buffer[len(buffer):cap(buffer)])
		if err != nil || n == 0 {
			return buffer, err
		}
		buffer = buffer[:len(buffer)+n]
	}
	return buffer, nil
}

// List returns an open folder and the names in it, in no order. Unlike
// os.ReadDir it neither sorts nor describes them, and unlike os.Open it does not start the poller.
func List(dir string) (*os.File, []string, error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, &os.PathError{Op: "open", Path: dir, Err: err}
	}
	folder := os.NewFile(uintptr(fd), dir)
	names, err := folder.Readdirnames(0)
	if err != nil {
		folder.Close()
		return nil, nil, err
	}
	return folder, names, nil
}

// Tail returns up to size bytes from the end of a file, or none if it cannot be read.
func Tail(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	length, _ := file.Seek(0, io.SeekEnd)
	content, _ := io.ReadAll(io.NewSectionReader(file, max(0, length-size), size))
	return content
}
