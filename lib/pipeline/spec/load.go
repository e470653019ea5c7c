package spec

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// Stdin is the file name that stands for standard input.
const Stdin = "-"

// loader reads a pipeline and its children.
type loader struct {
	problems
	digest    hash.Hash
	open      []string // the files being read, outermost first
	files     []string
	taskCount int
	totalSize int
}

// Load reads and checks the pipeline in file. Nothing runs. With nil vars, any variable may be used.
func Load(file string, vars map[string]string, c *config.Config, log *fault.Log) (*Pipeline, error) {
	l := &loader{digest: sha256.New()}
	tasks := l.file(file, file, "")
	if err := l.err(); err != nil {
		return nil, err
	}
	if err := check(tasks, vars, c, log); err != nil {
		return nil, err
	}
	if file != Stdin {
		absolute, err := filepath.Abs(file)
		if err != nil {
			return nil, err
		}
		file = disk.Real(absolute)
	}
	// Stored runs are recognised by their digest, so what goes into it must not change.
	fmt.Fprintf(l.digest, "%q", vars) // in key order
	digest := fmt.Sprintf("%x", l.digest.Sum(nil))
	return &Pipeline{File: file, Files: l.files, Tasks: tasks, Vars: vars, Digest: digest}, nil
}

// at names the file and line of a node in the file being read.
func (l *loader) at(n *node) string {
	name := l.open[len(l.open)-1]
	if name == Stdin {
		name = "stdin"
	}
	return fmt.Sprintf("%s, line %d", name, n.line)
}

// file reads the tasks of one file. A failure to read it is reported at namedAt.
func (l *loader) file(path, namedAt, idPrefix string) (tasks []Task) {
	if slices.ContainsFunc(l.open, func(open string) bool { return disk.SameFile(open, path) }) {
		l.fail(namedAt, "a cycle of children: %s -> %s", strings.Join(l.open, " -> "), path)
		return nil
	}
	document, err := readDocument(path)
	if err != nil {
		l.fail(namedAt, "%v; %s", err, suggestFile(path))
		return nil
	}
	if path != Stdin && !slices.Contains(l.files, path) {
		l.files = append(l.files, path)
	}
	l.totalSize += len(document)
	if l.totalSize > maxTotalSize {
		l.fail(namedAt, "with its children it is larger than the limit of %s", text.Bytes(maxTotalSize))
		return nil
	}
	fmt.Fprintf(l.digest, "%d:%s", len(document), document)
	root, err := parse(path, document)
	if err != nil {
		l.found = append(l.found, path+", "+err.Error())
		return nil
	}
	l.open = append(l.open, path)
	l.fields(root, "a pipeline", "tasks", readers{"$schema": ignore, "tasks": l.tasks(&tasks, idPrefix)})
	l.open = l.open[:len(l.open)-1]
	return tasks
}

func readDocument(path string) (string, error) {
	if path != Stdin {
		return text.ReadFile(path, maxFileSize)
	}
	document, err := text.Read(os.Stdin, maxFileSize)
	return text.LF(document), err
}

// suggestFile proposes a neighbour of a file that is not there.
func suggestFile(path string) string {
	if disk.Exists(path) {
		return ""
	}
	entries, _ := os.ReadDir(filepath.Dir(path)) // no folder, no suggestion
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return text.Suggest(filepath.Base(path), names)
}

// tasks reads a list of tasks, and numbers them after idPrefix.
func (l *loader) tasks(tasks *[]Task, idPrefix string) reader {
	return func(n *node) {
		if !l.expect(n, list, "tasks") {
			return
		}
		if len(n.items) == 0 {
			l.fail(l.at(n), "tasks is empty")
		}
		for i, item := range n.items {
			l.taskCount++
			if l.taskCount > maxTasks || strings.Count(idPrefix, ".") >= maxTaskDepth {
				l.fail(l.at(item), "past the limit of %d tasks, nested %d deep", maxTasks, maxTaskDepth)
				return
			}
			if l.full() {
				return
			}
			*tasks = append(*tasks, l.task(item, idPrefix+strconv.Itoa(i+1)))
		}
	}
}

// beside resolves a path against the file being read.
func (l *loader) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	parent := l.open[len(l.open)-1]
	if target, err := filepath.EvalSymlinks(parent); err == nil && !strings.HasPrefix(parent, "/dev/") {
		parent = target
	}
	path = filepath.Join(filepath.Dir(parent), path)
	if path == Stdin {
		return "./" + path
	}
	return path
}
