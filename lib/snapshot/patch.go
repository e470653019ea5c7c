package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/git"
)

// A difference past these limits is left for the command that asks for it.
const (
	patience    = 100 * time.Millisecond
	maxRecorded = 1 << 20
)

// difference is what git says of two trees: an entry for each file, two NULs, and their patches in the same order.
type difference string

func (d difference) parts() (listing, patches string, whole bool) {
	return strings.Cut(string(d), "\x00\x00")
}

func patchFlags(binary bool) []string {
	if binary {
		return append([]string{"--patch", "--binary"}, git.PlainDiff...)
	}
	return append([]string{"--patch"}, git.PlainDiff...)
}

func (s *Store) differencePath(before, after string) string {
	return filepath.Join(s.dir, filepath.Base(before+"-"+after)+".diff")
}

// recorded returns the difference that Record stored, or "".
func (s *Store) recorded(before, after string) difference {
	content, _ := os.ReadFile(s.differencePath(before, after)) // then git is asked
	return difference(content)
}

// glance asks git for a difference, and returns "" if that fails or takes long.
func (s *Store) glance(before, after string, binary bool) difference {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	output, err := s.Until(ctx).diffTree(before, after, append(patchFlags(binary), "--raw", "-z")...)
	if err != nil || output == "" {
		return ""
	}
	return difference(output + "\n")
}

// Record stores what a turn changed, so that reading it back takes no git process.
func (s *Store) Record(turn Turn) {
	if d := s.glance(turn.Before.Tree, turn.After.Tree, true); d != "" && len(d) <= maxRecorded {
		_ = disk.WriteFile(s.differencePath(turn.Before.Tree, turn.After.Tree), []byte(d)) // the trees say the same
	}
}

// patches returns the patch of each edit.
func (d difference) patches() map[edit]string {
	listing, rest, _ := d.parts()
	patches := map[edit]string{}
	for _, e := range editsIn(listing) {
		// No line of a patch's body can start so. A file that became a link has two sections with one heading.
		heading, _, _ := strings.Cut(rest, "\n")
		end := 0
		for strings.HasPrefix(rest[end:], heading+"\n") {
			section, _, more := strings.Cut(rest[end:], "\ndiff --git ")
			if end += len(section); more {
				end++
			}
		}
		patches[e], rest = rest[:end], rest[end:]
	}
	if rest != "" {
		return nil
	}
	return patches
}

// Patch returns the changes of turns as a diff. With binary, git apply takes all of it.
func (s *Store) Patch(turns []Turn, changes []Change, binary bool) (string, error) {
	if len(changes) == 0 {
		return "", nil
	}
	// The first and the last tree tell it, unless someone else changed these files between the turns.
	first, last := turns[0].Before.Tree, turns[len(turns)-1].After.Tree
	whole := s.recorded(first, last)
	if whole == "" && last != "" {
		whole = s.glance(first, last, binary)
	}
	patches := whole.patches()
	var parts []string
	for _, c := range changes {
		parts = append(parts, patches[edit{c.Path, c.before, c.after}])
	}
	if patch := strings.Join(parts, ""); !slices.Contains(parts, "") && (binary || !strings.Contains(patch, "\nGIT binary patch\n")) {
		return patch, nil
	}
	return s.patchOf(changes, binary)
}

// patchOf builds two trees of just these files.
func (s *Store) patchOf(changes []Change, binary bool) (patch string, err error) {
	err = s.withBoth(changes, func(c Change) version { return c.after }, func(_ git.Repo, from, to string) error {
		patch, err = s.diffTree(from, to, patchFlags(binary)...)
		return err
	})
	return patch + "\n", err
}
