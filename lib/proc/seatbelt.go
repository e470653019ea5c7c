package proc

import (
	"fmt"
	"strings"
)

// seatbeltBase denies all that it does not name, so also the network, sockets, terminals and the keychain.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-shm ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read*)
(deny file-read-data (regex #"^/dev/tty"))
(allow file-write-data (literal "/dev/null") (subpath "/dev/fd"))
`

// seatbeltRules are applied to a path. Of the rules that match, the last one holds.
var seatbeltRules = map[access]string{
	visible:  "allow file-read*",
	writable: "allow file-read* file-write*",
	readOnly: "deny file-write*",
	hidden:   "deny file-read* file-write*",
}

// seatbeltArgs returns the options of macOS's sandbox-exec. Paths are parameters, so that none is read as a rule.
func seatbeltArgs(rules []rule) []string {
	var args []string
	parameter := func(path string) string {
		name := fmt.Sprintf("P%d", len(args)/2)
		args = append(args, "-D", name+"="+path)
		return fmt.Sprintf("(param %q)", name)
	}
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	for _, r := range rules {
		fmt.Fprintf(&profile, "(%s (subpath %s))\n", seatbeltRules[r.access], parameter(r.path))
	}
	for _, folder := range foldersToPin(rules) {
		fmt.Fprintf(&profile, "(deny file-write-unlink (literal %s))\n", parameter(folder))
	}
	profile.WriteString("(allow file-read-metadata)\n") // to reach what is visible inside a hidden folder
	return append(args, "-p", profile.String())
}
