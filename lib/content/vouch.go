package content

import (
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"perclst/lib/git"
)

// manyFiles is the number of tracked files from which asking git about them is quicker than reading them.
const manyFiles = 500

// vouch gives git's object to each file that is sure to hold its bytes, and returns the files that must be read.
// It spares the first capture of a large work tree from reading all of it. If git cannot say, all are read.
func vouch(repo git.Repo, nodes []*node) (unknown []*node) {
	var tracked []*node
	var objects []string
	for _, n := range nodes {
		if n.indexed != "" && n.size > 0 && n.is(unix.S_IFREG) {
			tracked = append(tracked, n)
			objects = append(objects, n.indexed)
		}
	}
	if len(tracked) < manyFiles {
		return nodes
	}
	indexed, err := timeOfIndex(repo)
	if err != nil {
		return nodes
	}
	var noted map[string]git.Noted
	var sizes map[string]int64
	var questions errgroup.Group
	questions.Go(func() (err error) {
		noted, err = repo.NotedFiles()
		return err
	})
	questions.Go(func() (err error) {
		sizes, err = repo.Sizes(objects)
		return err
	})
	if err := questions.Wait(); err != nil {
		return nodes
	}
	for _, n := range tracked {
		// A conversion of line ends shows in the size. A write in the moment of git's look may not show at all.
		if noted[n.path] == n.noted() && sizes[n.indexed] == n.size && n.isOlderThan(indexed) {
			n.object = n.indexed
			n.settled = true
		}
	}
	return slices.DeleteFunc(nodes, func(n *node) bool { return n.object != "" })
}

func timeOfIndex(repo git.Repo) (time.Time, error) {
	path, err := repo.Path("index")
	if err != nil {
		return time.Time{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// noted returns a tracked file as git's index would note it now.
func (n *node) noted() git.Noted {
	split := func(nanoseconds int64) git.NotedTime {
		return git.NotedTime{Seconds: uint32(nanoseconds / 1e9), Nanoseconds: uint32(nanoseconds % 1e9)}
	}
	return git.Noted{
		Object: n.indexed, Changed: split(n.changed), Modified: split(n.modified),
		Inode: uint32(n.id.inode), Size: uint32(n.size),
	}
}
