//go:build linux

package main

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// volume finds the files of an ordinary folder by any spelling. It shares no code with lib/disk, which it tests.
type volume struct {
	backing string

	mu sync.Mutex
	// spellings holds, under its folded form, each spelling that was ever given to a file.
	// Trying those is much quicker than listing a folder for each name that is not there.
	spellings map[string][]string
}

func newVolume(backing string) *volume {
	return &volume{backing: backing, spellings: map[string][]string{}}
}

func fold(name string) string { return norm.NFD.String(cases.Fold().String(norm.NFD.String(name))) }

// locate returns where a path in the volume is, or would be made, in the backing folder.
func (v *volume) locate(path string) string {
	found := filepath.Join(v.backing, path)
	if exists(found) {
		return found
	}
	found = v.backing
	for name := range strings.SplitSeq(path, "/") {
		found = filepath.Join(found, v.storedName(found, name))
	}
	return found
}

func (v *volume) storedName(dir, name string) string {
	v.mu.Lock()
	spellings := v.spellings[fold(name)]
	v.mu.Unlock()
	for _, spelling := range spellings {
		if spelling != name && exists(filepath.Join(dir, spelling)) {
			return spelling
		}
	}
	return name
}

// learn must be called before a file is given a name.
func (v *volume) learn(name string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	key := fold(name)
	if !slices.Contains(v.spellings[key], name) {
		v.spellings[key] = append(v.spellings[key], name)
	}
}

func exists(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) == nil
}
