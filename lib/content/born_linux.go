package content

import (
	"time"

	"golang.org/x/sys/unix"
)

// born returns when a file was made, or fallback where the disk does not say.
func born(path string, fallback time.Time) time.Time {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 || stat.Btime.Sec == 0 {
		return fallback
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}
