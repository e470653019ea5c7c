package transcript

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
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

// Locate returns Claude Code's own file for a session, or "". The folder's name
// is only a first guess: versions differ in it, and projects move.
func Locate(id, dir string) string {
	if guess := PathFor(id, dir); disk.Exists(guess) {
		return guess
	}
	var newest os.FileInfo
	found := ""
	for _, folder := range Folders() {
		path := filepath.Join(folder, id+Extension)
		if info, err := os.Stat(path); err == nil && (newest == nil || info.ModTime().After(newest.ModTime())) {
			newest, found = info, path
		}
	}
	return found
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
			dir, began, ok = r.cwd.String(), r.time(), true
		}
		// A fork begins with records from its parent's directory.
		if cwd := r.cwd.String(); PathFor(id, cwd) == path {
			dir = cwd
			return true
		}
		seen++
		return seen > 10_000
	})
	return dir, began, ok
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
