// Package content knows the exact bytes of a work tree's files: what a path holds, and how two moments differ.
package content

import "io/fs"

// Kind is what stands at a path.
type Kind string

// The kinds. Folders are implied by the paths in them.
const (
	Absent Kind = ""
	File   Kind = "file"
	Link   Kind = "link"
)

// Version is what one path holds. The zero value is nothing.
type Version struct {
	Kind Kind `json:"kind,omitempty"`
	// Mode is a file's permissions.
	Mode fs.FileMode `json:"mode,omitempty"`
	// Object is git's blob id for the bytes on disk, with no filter applied, or for a link's target.
	Object string `json:"object,omitempty"`
}

// Edit is the change of one path.
type Edit struct {
	// Path is relative to the root of the work tree. It is bytes, and need not be UTF-8.
	Path          string
	Before, After Version
	// Doubtful says that someone else may have made part of the change.
	Doubtful bool
}
