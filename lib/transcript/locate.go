package transcript

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf16"

	"perclst/lib/claude"
	"perclst/lib/disk"
)

// Extension ends the name of every transcript.
const Extension = ".jsonl"

func projectsDir() string { return filepath.Join(claude.ConfigDir(), "projects") }

// PathFor returns where Claude Code looks first for a session that runs in dir.
func PathFor(id, dir string) string {
	if name := os.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME"); name != "" && os.Getenv("CLAUDE_CONFIG_DIR") != "" {
		return filepath.Join(projectsDir(), name, id+Extension)
	}
	// Claude Code makes each UTF-16 unit that is no letter or digit a hyphen, and ends a long name with a hash.
	var folder []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = hash*31 + int32(unit)
		if (unit|0x20)-'a' >= 26 && unit-'0' >= 10 {
			unit = '-'
		}
		folder = append(folder, byte(unit))
	}
	if len(folder) > 200 {
		folder = strconv.AppendInt(append(folder[:200], '-'), max(int64(hash), -int64(hash)), 36)
	}
	return filepath.Join(projectsDir(), string(folder), id+Extension)
}

// Locate returns the fullest of Claude Code's own files for a session, or "".
func Locate(id, dir string) string {
	path, _ := Fullest(Copies(id, dir)) // whoever reads the file reports what is wrong with it
	return path
}

// Copies lists Claude Code's files for a session: the one in the folder of dir, then the others, newest first.
// Versions differ in the folder's name, projects move, and a run in a worktree has a folder of its own.
func Copies(id, dir string) []string { return copiesIn(Folders(), id, dir) }

// fewLookups is how many sessions are looked for in every folder before it is cheaper to list the folders.
const fewLookups = 16

var lookups atomic.Int64

// foldersByName says which folders held a file of each name when it was first called.
var foldersByName = sync.OnceValue(func() map[string][]string {
	index := map[string][]string{}
	for _, path := range Folders() {
		names, _ := disk.Names(path) // not every entry there is a folder
		for _, name := range names {
			index[name] = append(index[name], path)
		}
	}
	return index
})

// KnownCopies is Copies for a reader that may go through thousands of sessions.
// It can miss a second copy that was made in another folder while this process ran.
func KnownCopies(id, dir string) []string {
	if lookups.Add(1) > fewLookups {
		if copies := copiesIn(foldersByName()[id+Extension], id, dir); copies != nil {
			return copies
		}
	}
	return Copies(id, dir)
}

func copiesIn(folders []string, id, dir string) []string {
	usual := PathFor(id, dir)
	var copies []string
	for _, folder := range folders {
		if path := filepath.Join(folder, id+Extension); disk.Exists(path) && !disk.SamePath(path, usual) {
			copies = append(copies, path)
		}
	}
	slices.SortStableFunc(copies, func(a, b string) int { return modified(b).Compare(modified(a)) })
	if disk.Exists(usual) {
		return slices.Insert(copies, 0, usual)
	}
	return copies
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Folders lists Claude Code's project folders.
func Folders() []string {
	entries, _ := os.ReadDir(projectsDir()) // absent until claude has run
	folders := make([]string, len(entries))
	for i, entry := range entries {
		folders[i] = filepath.Join(projectsDir(), entry.Name())
	}
	return folders
}

// SideDir is the folder of a transcript's subagents and spilled tool output.
func SideDir(path string) string { return strings.TrimSuffix(path, Extension) }

// HasConversation reports whether claude could resume the file at path.
func HasConversation(path string) bool {
	return peek(path, func(r *record) bool { return !r.sidechain && (r.is("user") || r.is("assistant")) })
}

// Origin returns the directory that a session ran in and when it began, if the
// file holds a conversation. The folder's name cannot tell: it is lossy.
func Origin(path string) (dir string, began time.Time, ok bool) {
	id, seen := filepath.Base(SideDir(path)), 0
	peek(path, func(r *record) bool {
		if r.sidechain || !r.is("user") && !r.is("assistant") {
			return false
		}
		if !ok {
			dir = r.cwd.String()
			began = r.time()
			ok = true
		}
		// A fork begins with records from its parent's directory.
		if cwd := r.cwd.String(); disk.SamePath(PathFor(id, cwd), path) {
			dir = cwd
			return true
		}
		seen++
		return seen > 10_000
	})
	return dir, began, ok
}

// FirstPrompt returns the first prompt that was typed, or "" if there is none near the start of the file.
func FirstPrompt(path string) (typed string) {
	seen := 0
	peek(path, func(r *record) bool {
		if r.kind == prompt && !r.sidechain {
			typed = r.typedFirst()
		}
		seen++
		return typed != "" || seen > 100
	})
	return typed
}

// All lists the main transcript of every session that Claude Code has.
func All() []string {
	var paths []string
	for _, folder := range Folders() {
		entries, _ := os.ReadDir(folder) // not every entry there is a folder
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, Extension) && !isAgentFile(name) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths
}
