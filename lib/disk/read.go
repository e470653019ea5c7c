package disk

import (
	"io"
	"os"
	"syscall"
)

// Names returns the names in a folder, in no order.
func Names(dir string) ([]string, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0) // a named pipe must not hang us
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(0)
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
