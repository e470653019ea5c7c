package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
)

// Proof checks that what claude reported of a run is on disk too. Claude succeeds when it cannot write.
type Proof struct {
	dir   string
	start int64 // the transcript's size before the run

	prompt, reply, boundary string
	compacted               bool
}

// NewProof is called before claude starts. sessionID is "" if claude will choose it.
func NewProof(sessionID, dir string) Proof {
	p := Proof{dir: dir}
	if info, err := os.Stat(PathFor(sessionID, dir)); err == nil {
		p.start = info.Size()
	}
	return p
}

// Prompted notes the uuid of a prompt.
func (p *Proof) Prompted(uuid string) { p.prompt = uuid }

// Replied notes the id of the main agent's newest reply.
func (p *Proof) Replied(messageID string) { p.reply = messageID }

// Compacted notes a compaction, after which claude may drop earlier records from the file.
func (p *Proof) Compacted(uuid string) {
	p.compacted = true
	p.reply = ""
	p.boundary = uuid
}

// Holds reports whether one of the session's transcripts has the prompt and the end of the turn.
func (p *Proof) Holds(sessionID string) bool {
	wanted := []string{p.reply, p.boundary}
	if !p.compacted {
		wanted = append(wanted, p.prompt)
	}
	wanted = slices.DeleteFunc(wanted, func(id string) bool { return id == "" })
	if len(wanted) == 0 || holdsAll(PathFor(sessionID, p.dir), p.start, wanted) {
		return true
	}
	return slices.ContainsFunc(Folders(), func(folder string) bool {
		return holdsAll(filepath.Join(folder, sessionID+Extension), 0, wanted)
	})
}

// HasPrompt reports whether the run has written a prompt with this uuid.
func (p *Proof) HasPrompt(sessionID, uuid string) bool {
	return holdsAll(PathFor(sessionID, p.dir), p.start, []string{uuid})
}

// holdsAll looks for whole records that have these uuids or message ids.
func holdsAll(path string, start int64, ids []string) bool {
	missing := slices.Clone(ids)
	for line := range linesFrom(path, start) {
		missing = slices.DeleteFunc(missing, func(id string) bool {
			var r record
			return bytes.Contains(line, []byte(id)) && parseRecord(line, &r) == nil &&
				(r.uuid.String() == id || r.messageID.String() == id)
		})
		if len(missing) == 0 {
			return true
		}
	}
	return false
}

// HookWords returns the reason that a hook gave for stopping the turn, or "".
func (p *Proof) HookWords(sessionID string) string {
	const kind = "hook_stopped_continuation"
	words := ""
	for line := range linesFrom(PathFor(sessionID, p.dir), p.start) {
		if bytes.Contains(line, []byte(kind)) && gjson.GetBytes(line, "attachment.type").Str == kind {
			words = cmp.Or(gjson.GetBytes(line, "attachment.message").Str, words)
		}
	}
	return words
}

// linesFrom yields the lines from an offset on. What cannot be read proves nothing, and is left out.
func linesFrom(path string, start int64) func(func([]byte) bool) {
	return func(yield func([]byte) bool) {
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		if _, err := file.Seek(start, io.SeekStart); err != nil {
			return
		}
		lines := bufio.NewScanner(file)
		lines.Buffer(make([]byte, 256<<10), MaxLine)
		for lines.Scan() {
			if !yield(lines.Bytes()) {
				return
			}
		}
	}
}
