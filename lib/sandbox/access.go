package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/disk"
)

// devices show the memory and environment of processes, which a tool that runs outside the sandbox would see whole.
var devices = []string{"/proc", "/dev"}

// MayRead reports whether the file that an absolute path leads to may be read.
func (p *Policy) MayRead(path string) bool {
	target, ok := follow(path)
	if !ok {
		return false
	}
	closed := max(longest(p.Hidden, target), longest(devices, target))
	return closed <= max(longest(p.Visible, target), longest(p.Writable, target))
}

// MaySearch reports whether all that is under dir may be read.
func (p *Policy) MaySearch(dir string) bool {
	target, _ := follow(dir)
	isBelow := func(closed string) bool { return holds(target, closed) && disk.Exists(closed) && !p.MayRead(closed) }
	return p.MayRead(dir) && !slices.ContainsFunc(slices.Concat(p.Hidden, devices), isBelow)
}

// MayWrite reports whether the file that an absolute path leads to may be written.
func (p *Policy) MayWrite(path string) bool {
	target, ok := follow(path)
	open := longest(p.Writable, target)
	return ok && open > longest(p.ReadOnly, target) && open >= longest(p.Hidden, target)
}

// MayReach reports whether a connection to host may be made.
func (p *Policy) MayReach(host string) bool {
	host = plainHost(host)
	return slices.ContainsFunc(p.Domains, func(domain string) bool {
		suffix, isWildcard := strings.CutPrefix(domain, "*")
		return host == domain || isWildcard && strings.HasSuffix(host, suffix)
	})
}

// FolderToAllow returns the folder that --allow-write would need for path, or "" if path is closed on purpose.
func (p *Policy) FolderToAllow(path string) string {
	target, ok := follow(path)
	if !ok || !p.MayRead(target) || longest(p.ReadOnly, target) > 0 || holds(p.Own, target) {
		return ""
	}
	for !disk.IsDir(target) {
		target = filepath.Dir(target)
	}
	if target == filepath.Dir(target) {
		return ""
	}
	return target
}

// longest returns the length of the longest of dirs that holds path, or 0.
func longest(dirs []string, path string) int {
	length := 0
	for _, dir := range dirs {
		if len(dir) > length && holds(dir, path) {
			length = len(dir)
		}
	}
	return length
}

// follow resolves path as the kernel does, also through a link whose target does not exist yet.
// It fails for a loop of links, and for a link in /proc, which leads elsewhere for another process.
func follow(path string) (string, bool) {
	const maxLinks = 40
	resolved := "/"
	names := strings.Split(path, "/")
	for links := 0; len(names) > 0; {
		next := filepath.Join(resolved, names[0])
		names = names[1:]
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		links++
		if links > maxLinks || holds("/proc", next) {
			return "", false
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		names = append(strings.Split(target, "/"), names...)
	}
	return disk.Real(resolved), true
}
