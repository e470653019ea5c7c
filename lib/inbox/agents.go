package inbox

import (
	"os"
	"strings"

	"perclst/lib/disk"
)

const agentSuffix = ".agent"

// Join lists a session in the inbox of its pipeline, until leave is called or the process dies.
func (b Box) Join(sessionID string) (leave func()) {
	path := b.path(sessionID + agentSuffix)
	claim, err := disk.Acquire(path)
	if err != nil { // it can still be reached by its own id
		return func() {}
	}
	return func() {
		_ = os.Remove(path) // without its lock it means nothing
		claim.Release()
	}
}

// Agents returns the ids of the sessions that have joined.
func (b Box) Agents() []string {
	entries, _ := os.ReadDir(string(b)) // it is absent until something is put there
	var ids []string
	for _, entry := range entries {
		id, isAgent := strings.CutSuffix(entry.Name(), agentSuffix)
		if isAgent && disk.HolderOf(b.path(entry.Name())) != nil {
			ids = append(ids, id)
		}
	}
	return ids
}
