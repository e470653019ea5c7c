package disk

import (
	"os"
	"path/filepath"
	"strings"
)

// Exists reports whether anything is at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Real returns the one name by which perclst knows an absolute path. In as much of it as exists,
// symbolic links are resolved, and each name has the letter case and Unicode form that the disk keeps.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return respell(resolved)
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// Within returns path relative to dir, and whether it lies inside it, however the disk lets dir be spelled.
func Within(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	if err != nil || filepath.IsLocal(relative) {
		return relative, err == nil
	}
	dir = filepath.Clean(dir)
	depth := strings.Count(dir, "/") + 1
	names := strings.Split(filepath.Clean(path), "/")
	if len(names) >= depth && SamePath(dir, strings.Join(names[:depth], "/")) {
		return filepath.Clean(strings.Join(names[depth:], "/")), true
	}
	return relative, false
}

// SamePath reports whether two clean paths are equal, or are spellings that the disk takes for one file.
// It asks the disk only about paths that differ in nothing but letter case and Unicode form.
func SamePath(a, b string) bool {
	return a == b || alike(a, b) && SameFile(a, b)
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// Expand resolves a leading ~ and a path relative to base.
func Expand(path, base string) string {
	if user, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(user, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
