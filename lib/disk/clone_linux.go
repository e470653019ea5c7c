package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a new file that shares the blocks of source until either is written to.
func clone(source *os.File, to string) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, FileMode)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.IoctlFileClone(int(file.Fd()), int(source.Fd()))
}
