package proc

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/disk"
)

// Sandbox confines a process and all that it starts. They have no network, no terminal and no way to the user's
// sockets. They may read what is not hidden, and write only what is writable. All paths are absolute.
type Sandbox struct {
	Writable []string
	// ReadOnly paths are not written or made, although they are inside a writable folder.
	ReadOnly []string
	Hidden   []string
	// Visible paths may be read, although they are inside a hidden folder.
	Visible []string
	// Environ is the whole environment, in place of this process's.
	Environ []string
}

// ErrNoSandbox is the Err of a child that never ran. Its stderr has the cause.
var ErrNoSandbox = errors.New("bubblewrap could not start it in a sandbox")

// access is what a rule allows. Of two rules for one path, the greater holds.
type access int

const (
	visible access = iota
	writable
	readOnly
	hidden
)

// rule holds for a path and all below it, but for what has a rule of its own.
type rule struct {
	path   string
	access access
}

// rules returns the rules for the real paths, each after those that it overrides.
func (s *Sandbox) rules() []rule {
	var rules []rule
	for kind, paths := range [][]string{
		visible: s.Visible, writable: s.Writable, readOnly: s.ReadOnly, hidden: s.Hidden,
	} {
		for _, path := range paths {
			rules = append(rules, rule{disk.Real(path), access(kind)})
		}
	}
	slices.SortStableFunc(rules, outermostFirst)
	var needed []rule
	for _, r := range rules {
		around := accessTo(r.path, needed)
		// A read-only rule must not reveal what is hidden, nor a visible one protect what is writable.
		idle := r.access == readOnly && around != writable || r.access == visible && around != hidden
		if !idle && r.access != around {
			needed = append(needed, r)
		}
	}
	return needed
}

func outermostFirst(a, b rule) int { return strings.Compare(a.path, b.path) }

func accessTo(path string, rules []rule) access {
	for _, r := range slices.Backward(rules) {
		if _, inside := disk.Within(r.path, path); inside {
			return r.access
		}
	}
	return visible
}

// foldersToPin returns the writable folders above what is protected. To rename one would take the protection away.
func foldersToPin(rules []rule) []string {
	var folders []string
	seen := map[string]bool{}
	for _, r := range rules {
		if r.access != readOnly && r.access != hidden {
			continue
		}
		for dir := filepath.Dir(r.path); !seen[dir] && accessTo(dir, rules) == writable; dir = filepath.Dir(dir) {
			seen[dir] = true
			folders = append(folders, dir)
		}
	}
	return folders
}

// confined returns the command that starts c in its sandbox, and what to call once all its processes are gone.
func (c Command) confined() (wrapper Command, release func(), err error) {
	if c.Sandbox == nil {
		return c, func() {}, nil
	}
	if c.Foreground {
		return c, nil, errors.New("a confined process cannot have the terminal")
	}
	links := linksAmong(c.Sandbox.ReadOnly)
	wrapper, unwrap, err := c.wrap(c.Sandbox.rules())
	if err != nil {
		return c, nil, err
	}
	return wrapper, func() {
		unwrap()
		links.restore()
	}, nil
}
