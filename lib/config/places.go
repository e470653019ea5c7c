package config

import (
	"os"

	"perclst/lib/disk"
)

// WorkingDir returns the current directory as claude sees it, with links resolved.
func WorkingDir() (string, error) {
	dir, err := os.Getwd()
	return disk.Real(dir), err
}
