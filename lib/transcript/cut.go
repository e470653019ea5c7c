package transcript

import (
	"bufio"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/fault"
)

// Cut is a conversation without its newest turns.
type Cut struct {
	tree *Tree
	keep []bool // by node
	// Dropped is when the first dropped turn began; zero if none is dropped.
	Dropped time.Time
	// Empty says that no turn is left. Claude cannot resume such a file.
	Empty bool
}

// CheckDrop refuses a number of turns that cannot be dropped.
func (t *Tree) CheckDrop(drop int) error {
	if drop < 0 || drop > t.Rewindable() {
		return fault.Errorf(fault.InvalidInput,
			"%d is out of range: the valid range is 0 to %d, where %[2]d drops every turn", drop, t.Rewindable())
	}
	return nil
}

// Cut drops the newest turns. Cutting at a line number would not do: the file
// also holds dead branches, and one of those would resume.
func (t *Tree) Cut(drop int) (*Cut, error) {
	if err := t.CheckDrop(drop); err != nil {
		return nil, err
	}
	c := &Cut{tree: t, keep: make([]bool, len(t.nodes)), Empty: drop == t.Len()}
	for index := range t.Len() {
		for _, i := range t.nodesOf(index) {
			c.keep[i] = index >= drop
			if index == drop-1 && t.nodes[i].beginsTurn() {
				c.Dropped = t.nodes[i].time()
			}
		}
	}
	return c, nil
}

// CopyUpTo saves the conversation at from as the transcript at to.
// The copy ends at the record with this uuid, or is whole if the uuid is "".
func CopyUpTo(from, to, uuid string, log *fault.Log) error {
	f, err := Open(from, log)
	if err != nil {
		return err
	}
	defer f.Close()
	t, err := f.treeTo(idOf(quote(uuid)))
	if err != nil {
		return err
	}
	last, found := t.index.find(idOf(quote(uuid)))
	if !found && uuid != "" {
		return fault.Errorf(fault.TranscriptNotFound, "%s has no record %s", from, uuid)
	}
	c, err := t.Cut(0)
	if err != nil {
		return err
	}
	if found {
		c.Dropped = t.nodes[last].time().Add(time.Millisecond)
	}
	return c.Save(to)
}

// Write writes what is kept, under sessionID unless that is "".
func (c *Cut) Write(w io.Writer, sessionID string) error {
	lines := lineCopier{
		in:  bufio.NewReaderSize(io.NewSectionReader(c.tree.file.file, 0, 1<<62), writeSize),
		out: bufio.NewWriterSize(w, writeSize),
	}
	if sessionID != "" {
		lines.quotedID = strconv.Quote(sessionID)
	}
	for i := range c.tree.nodes {
		if !c.keep[i] {
			continue
		}
		if err := lines.copy(&c.tree.nodes[i]); err != nil {
			return err
		}
	}
	return lines.out.Flush()
}

// lineCopier copies chosen lines of a transcript, in file order, without parsing them again.
type lineCopier struct {
	in       *bufio.Reader
	position int64 // of in
	out      *bufio.Writer
	quotedID string // the session id that the lines get; "" keeps their own
}

func (c *lineCopier) copy(n *node) error {
	if err := c.advance(n.offset, io.Discard); err != nil {
		return err
	}
	if c.quotedID != "" && n.sessionEnd > 0 {
		if err := c.advance(n.offset+int64(n.sessionAt), c.out); err != nil {
			return err
		}
		if err := c.advance(n.offset+int64(n.sessionEnd), io.Discard); err != nil {
			return err
		}
		if _, err := c.out.WriteString(c.quotedID); err != nil {
			return err
		}
	}
	if err := c.advance(n.offset+int64(n.length), c.out); err != nil {
		return err
	}
	return c.out.WriteByte('\n')
}

// advance reads on to offset, and writes what it passes to w.
func (c *lineCopier) advance(offset int64, w io.Writer) error {
	for c.position < offset {
		if _, err := c.in.Peek(1); err != nil { // fills the buffer
			return err
		}
		part, _ := c.in.Peek(int(min(offset-c.position, int64(c.in.Buffered()))))
		if _, err := w.Write(part); err != nil {
			return err
		}
		skipped, _ := c.in.Discard(len(part)) // it is buffered
		c.position += int64(skipped)
	}
	return nil
}

// Save writes the cut as the transcript at path, with the subagents and spilled
// output of the turns that it keeps. The file's name is its session's id.
func (c *Cut) Save(path string) error {
	source := c.tree.file.Path
	sessionID := filepath.Base(SideDir(path))
	kept := map[id]bool{} // by agent; false for one that only dropped turns name
	for i := range c.tree.nodes {
		if agent := c.tree.nodes[i].agent; agent != 0 {
			kept[agent] = kept[agent] || c.keep[i]
		}
	}
	for _, file := range SubagentFiles(source) {
		relative, inside := disk.Within(SideDir(source), file)
		if !inside {
			relative = filepath.Join("subagents", filepath.Base(file))
		}
		agent := strings.TrimPrefix(filepath.Base(SideDir(file)), agentPrefix)
		if keep, named := kept[idOf(quote(agent))]; keep || !named {
			if err := c.saveSubagent(file, filepath.Join(SideDir(path), relative), sessionID, keep); err != nil {
				return err
			}
		}
	}
	spilled := filepath.Join(SideDir(source), spillFolder)
	err := filepath.WalkDir(spilled, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil // most sessions have none
		}
		return disk.Copy(file, SideDir(path)+strings.TrimPrefix(file, SideDir(source)))
	})
	if err != nil {
		return err
	}
	return disk.Create(path, func(w io.Writer) error { return c.Write(w, sessionID) })
}

// saveSubagent copies what a subagent did before the cut. One that a kept turn names is never left out.
func (c *Cut) saveSubagent(from, to, sessionID string, named bool) error {
	late := func(r *record) bool { return !c.Dropped.IsZero() && !r.time().Before(c.Dropped) }
	early := peek(from, func(r *record) bool { return r.at != 0 && !late(r) })
	if !early && !named {
		return nil
	}
	f, err := Open(from, c.tree.file.log)
	if err != nil {
		return err
	}
	defer f.Close()
	quoted := []byte(strconv.Quote(sessionID))
	err = disk.Create(to, func(w io.Writer) error {
		return f.rewrite(w, func(r *record, e *edits) bool {
			e.replace(r.sessionID, quoted)
			return !early || !late(r)
		})
	})
	if meta := SideDir(from) + ".meta.json"; err == nil && disk.Exists(meta) {
		return disk.Copy(meta, SideDir(to)+".meta.json")
	}
	return err
}

// Remove deletes a transcript that Save made, if the session could not be recorded after all.
func Remove(path string) {
	_ = os.Remove(path) // at worst claude's own clean-up gets it
	_ = os.RemoveAll(SideDir(path))
}
