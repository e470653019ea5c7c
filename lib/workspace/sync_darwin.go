package workspace

import (
	"golang.org/x/sys/unix"

	"perclst/lib/disk"
)

// syncDisk hands all that has been written to the drives, and waits for that of a folder to empty its cache.
func syncDisk(folder string) error {
	if err := unix.Sync(); err != nil {
		return err
	}
	return disk.Sync(folder)
}
