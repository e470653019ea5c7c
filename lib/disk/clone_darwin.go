package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a new file that shares the blocks of source until either is written to.
func clone(source *os.File, to string) error {
	if err := unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, to, 0); err != nil {
		return err
	}
	return os.Chmod(to, FileMode)
}
