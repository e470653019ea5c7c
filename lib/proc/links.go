package proc

import (
	"crypto/rand"
	"os"
)

// links are the read-only paths that are symbolic links, each with its target. No mount can cover a link, so it
// can be replaced from inside, and is put back afterwards.
type links map[string]string

func linksAmong(paths []string) links {
	found := links{}
	for _, path := range paths {
		if target, err := os.Readlink(path); err == nil {
			found[path] = target
		}
	}
	return found
}

// restore keeps what took a link's place, under a name that nothing reads.
func (l links) restore() {
	for path, target := range l {
		if now, err := os.Readlink(path); err == nil && now == target {
			continue
		}
		_ = os.Rename(path, path+".blocked-"+rand.Text()[:8]) // the link may only have been removed
		_ = os.Symlink(target, path)                          // another process may have put it back
	}
}
