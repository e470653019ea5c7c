package content

import (
	"time"

	"golang.org/x/sys/unix"
)

// born returns when a file was made, or fallback where the disk does not say.
func born(path string, fallback time.Time) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Btim.Sec <= 0 {
		return fallback
	}
	return time.Unix(stat.Btim.Unix())
}
