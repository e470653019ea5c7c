package transcript

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"perclst/lib/disk"
)

const agentPrefix = "agent-"

func isAgentFile(name string) bool {
	return strings.HasPrefix(name, agentPrefix) && strings.HasSuffix(name, Extension)
}

// flatAgents maps each folder that has been asked about to a func that returns its agent files by session.
var flatAgents sync.Map

// SubagentFiles lists the files of a transcript's subagents. Some versions of
// claude put them beside it, where only their records tell whose they are.
func SubagentFiles(path string, sessionIDs ...string) []string {
	if path == "" || isAgentFile(filepath.Base(path)) {
		return nil
	}
	var files []string
	folder := filepath.Join(SideDir(path), "subagents")
	_ = filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && isAgentFile(entry.Name()) {
			files = append(files, file)
		}
		return nil // most sessions have no such folder
	})
	for _, owner := range slices.Compact(append(sessionIDs, filepath.Base(SideDir(path)))) {
		files = append(files, flatAgentsOf(path, owner)...)
	}
	return files
}

func flatAgentsOf(path, sessionID string) []string {
	dir := filepath.Dir(path)
	lookup, _ := flatAgents.LoadOrStore(dir, sync.OnceValue(func() map[string][]string { return findFlatAgents(dir) }))
	return lookup.(func() map[string][]string)()[sessionID]
}

func findFlatAgents(dir string) map[string][]string {
	names, _ := disk.Names(dir) // a folder that cannot be listed shows no subagents
	names = slices.DeleteFunc(names, func(name string) bool { return !isAgentFile(name) })
	slices.Sort(names)
	owners := map[string][]string{}
	for _, name := range names {
		path := filepath.Join(dir, name)
		peek(path, func(r *record) bool {
			if owner := r.sessionID.String(); owner != "" {
				owners[owner] = append(owners[owner], path)
			}
			return r.sessionID != nil
		})
	}
	return owners
}

// peek reads records until enough returns true for one, and reports whether it did.
func peek(path string, enough func(*record) bool) (found bool) {
	f, err := Open(path, nil)
	if err != nil || f.Path == "" {
		return false
	}
	defer f.Close()
	f.Alone = true
	f.peeking = true
	var r record
	_ = scanAll(f, func([]byte, *struct{}) error { return nil }, func(l *line, _ *struct{}) error {
		if parseRecord(l.bytes, &r) == nil && enough(&r) {
			found = true
			return errStop
		}
		return nil
	})
	return found
}

// eachWithSubagents visits the records of f and then of its subagents' files.
func (f *File) eachWithSubagents(visit func(l *line, r *record, inMainFile bool)) error {
	var sessionID []byte
	err := scan(f, parseRecord, func(l *line, r *record) error {
		if r.sessionID != nil {
			sessionID = append(sessionID[:0], r.sessionID...)
		}
		visit(l, r, true)
		return nil
	})
	if err != nil {
		return err
	}
	for _, path := range SubagentFiles(f.Path, raw(sessionID).String()) {
		agent, err := Open(path, f.log)
		if err == nil {
			agent.Alone = f.Alone
			err = scan(agent, parseRecord, func(l *line, r *record) error {
				r.sidechain = true
				visit(l, r, false)
				return nil
			})
			agent.Close()
		}
		if err != nil {
			f.log.Warn("bad_subagent_file", "%v; the figures lack some of this subagent's work", err)
		}
	}
	return nil
}
