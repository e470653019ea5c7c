package cli

import "golang.org/x/sys/unix"

// bytesWaiting is the request FIONREAD.
const bytesWaiting = unix.TIOCINQ
