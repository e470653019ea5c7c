package workspace

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncDisk waits for all that has been written to the file system of a folder.
func syncDisk(folder string) error {
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Syncfs(int(dir.Fd()))
}
