package disk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns a key that is equal for names which a Mac's disk takes for one.
// Whether a given disk does is for SamePath and Spelling to say.
func Fold(name string) string {
	if isASCII(name) {
		return strings.ToLower(name)
	}
	if !utf8.ValidString(name) { // such a name has no other spelling, but the other names in its path do
		if first, rest, isPath := strings.Cut(name, "/"); isPath {
			return Fold(first) + "/" + Fold(rest)
		}
		return name
	}
	lower := strings.ToLower(strings.ToUpper(norm.NFD.String(name))) // some capitals have two small forms
	return norm.NFC.String(strings.ReplaceAll(lower, "ß", "ss"))
}

func alike(a, b string) bool {
	if isASCII(a) && isASCII(b) {
		return strings.EqualFold(a, b)
	}
	return Fold(a) == Fold(b)
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// Spelling returns the name under which dir lists the entry that name leads to, or name if there is none.
// It lists dir only where another spelling of name leads somewhere too, so seldom on a disk that tells them apart.
func Spelling(dir, name string) string {
	if !answersToAnother(dir, name) {
		return name
	}
	listed, err := Names(dir)
	if err != nil {
		return name
	}
	if slices.Contains(listed, name) {
		return name
	}
	wanted, err := os.Lstat(filepath.Join(dir, name))
	if err != nil {
		return name
	}
	for _, candidate := range listed {
		if !alike(candidate, name) {
			continue
		}
		found, err := os.Lstat(filepath.Join(dir, candidate))
		if err == nil && os.SameFile(found, wanted) {
			return candidate
		}
	}
	return name
}

// Folds reports whether a name in a clean path that exists can be spelled in another way.
func Folds(path string) bool {
	parent := filepath.Dir(path)
	return parent != path && (answersToAnother(parent, filepath.Base(path)) || Folds(parent))
}

// answersToAnother tries the forms as well as the cases, because APFS can be set to ignore the form alone.
func answersToAnother(dir, name string) bool {
	others := []string{strings.ToUpper(name), Fold(name), norm.NFC.String(name), norm.NFD.String(name)}
	return slices.ContainsFunc(others, func(other string) bool {
		return other != name && Exists(filepath.Join(dir, other))
	})
}

// respell applies Spelling to each name in a clean path.
func respell(path string) string {
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	parent = respell(parent)
	return filepath.Join(parent, Spelling(parent, filepath.Base(path)))
}
