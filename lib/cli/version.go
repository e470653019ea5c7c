package cli

import (
	"runtime/debug"
	"strings"
)

// version is set by the Makefile; a plain go install has the module's.
var version string

// Version returns the version of this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return version
}
