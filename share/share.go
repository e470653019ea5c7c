// Package share embeds the files that ship inside perclst.
package share

import "embed"

// Files holds the bundled procedures, under procedures/.
//
//go:embed procedures
var Files embed.FS
