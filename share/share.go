// Package share embeds the files that ship inside perclst.
package share

import "embed"

// Files holds the bundled procedures, under procedures/, and the shells' scripts, under completion/.
//
//go:embed procedures completion
var Files embed.FS
