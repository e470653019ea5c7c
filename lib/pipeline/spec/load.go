package spec

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/text"
)

const maxProblems = 20

// loader reads a pipeline, collecting all that is wrong with it.
type loader struct {
	digest   hash.Hash
	open     []string // the files being read, outermost first
	tasks    int
	size     int
	problems []string
}

// Load reads and checks the pipeline in file, or on stdin for "-". Nothing runs. With nil vars, any variable may be used.
func Load(file string, vars map[string]string, c *config.Config, log *fault.Log) (*Pipeline, error) {
	l := &loader{digest: sha256.New()}
	p := &Pipeline{File: file, Vars: vars, Tasks: l.file(file, "", "")}
	if l.problems == nil {
		check := &checker{loader: l, vars: vars, config: c, log: log, procedures: map[string]error{}}
		check.sequence(p.Tasks, &scope{})
		if vars != nil {
			check.variables(p.Tasks, false)
		}
	}
	if l.problems != nil {
		return nil, fault.Errorf(fault.InvalidPipeline, "%s", strings.Join(l.problems, "\n"))
	}
	fmt.Fprintf(l.digest, "%q", vars) // in key order
	if p.Digest = fmt.Sprintf("%x", l.digest.Sum(nil)); file != "-" {
		absolute, err := filepath.Abs(file)
		p.File = disk.Real(absolute)
		return p, err
	}
	return p, nil
}

func (l *loader) fail(where, format string, args ...any) {
	problem := strings.TrimSuffix(where+": "+fmt.Sprintf(format, args...), "; ")
	if len(l.problems) < maxProblems && !slices.Contains(l.problems, problem) {
		l.problems = append(l.problems, problem)
	}
}

func (l *loader) at(n *node) string {
	name := l.open[len(l.open)-1]
	if name == "-" {
		name = "stdin"
	}
	return fmt.Sprintf("%s, line %d", name, n.line)
}

// file reads the tasks of one file. from is where it was named as a child.
func (l *loader) file(path, from, idPrefix string) (tasks []*Task) {
	from = cmp.Or(from, path)
	if slices.ContainsFunc(l.open, func(open string) bool { return disk.SameFile(open, path) }) {
		l.fail(from, "a cycle of children: %s -> %s", strings.Join(l.open, " -> "), path)
		return nil
	}
	var document string
	var err error
	if path == "-" {
		document, err = text.Read(os.Stdin, MaxFileSize)
		document = text.LF(document)
	} else {
		document, err = text.ReadFile(path, MaxFileSize)
	}
	if l.size += len(document); err == nil && l.size > 8*MaxFileSize {
		err = fmt.Errorf("with its children it is larger than the limit of %s", text.Bytes(8*MaxFileSize))
	}
	if err != nil {
		l.fail(from, "%v%s", err, nearestFile(path))
		return nil
	}
	fmt.Fprintf(l.digest, "%d:%s", len(document), document)
	root, err := parse(path, document)
	if err != nil {
		l.problems = append(l.problems, path+", "+err.Error())
		return nil
	}
	l.open = append(l.open, path)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	l.fields(root, "a pipeline", []string{"tasks"}, map[string]func(*node){
		"$schema": func(*node) {},
		"tasks":   func(n *node) { tasks = l.list(n, idPrefix) },
	})
	return tasks
}

func nearestFile(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path)) // no folder, no suggestion
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if suggestion := text.Suggest(filepath.Base(path), names); suggestion != "" && !disk.Exists(path) {
		return "; " + suggestion
	}
	return ""
}

func (l *loader) list(n *node, idPrefix string) (tasks []*Task) {
	if !l.expect(n, list, "tasks") {
		return nil
	}
	if len(n.items) == 0 {
		l.fail(l.at(n), "tasks is empty")
	}
	for i, item := range n.items {
		if l.tasks++; l.tasks > maxTasks || strings.Count(idPrefix, ".") >= maxDepth/2 {
			l.fail(l.at(item), "past the limit of %d tasks, nested %d deep", maxTasks, maxDepth/2)
			return nil
		}
		if len(l.problems) < maxProblems {
			tasks = append(tasks, l.task(item, idPrefix+strconv.Itoa(i+1)))
		}
	}
	return tasks
}

func (l *loader) task(n *node, id string) *Task {
	t := &Task{ID: id, Where: l.at(n)}
	if !l.expect(n, object, "a task") {
		return t
	}
	types, where := []string{Agent, Script, Group, Child, Parallel}, t.Where
	for _, field := range n.items {
		if strings.EqualFold(field.key, "type") {
			t.Type, where = cli.Spelling(field.text, types), l.at(field)
		}
	}
	readers := map[string]func(*node){"type": func(*node) {}, "name": l.text(&t.Name), "done": l.flag(&t.Done)}
	required := "tasks"
	switch t.Type {
	case Agent:
		required = "task"
		maps.Copy(readers, map[string]func(*node){
			"task": l.text(&t.Prompt), "procedure": l.text(&t.Procedure), "model": l.text(&t.Model), "effort": l.text(&t.Effort),
			"labels": l.texts(&t.Labels), "allowed_tools": l.texts(&t.AllowedTools), "disallowed_tools": l.texts(&t.DisallowedTools),
			"rejected": l.rejection(t),
		})
		for name, value := range t.Limits.Fields() {
			readers[name] = l.scalar(value)
		}
	case Script:
		required = "command"
		maps.Copy(readers, map[string]func(*node){
			"command": l.text(&t.Command), "timeout": l.scalar(&t.Timeout), "allow_failure": l.flag(&t.AllowFailure), "rejected": l.rejection(t),
		})
	case Child:
		required = "path"
		readers["path"] = func(n *node) {
			if l.text(&t.Path)(n); t.Path != "" {
				t.Tasks = l.file(l.beside(t.Path), l.at(n), id+".")
			}
		}
	case Parallel:
		readers["worktree"] = l.flag(&t.Worktree)
		fallthrough
	case Group:
		readers["tasks"] = func(n *node) { t.Tasks = l.list(n, id+".") }
	default:
		l.fail(where, "a task's type must be one of %s, not %q; %s", strings.Join(types, ", "), text.Head(t.Type, 60), text.Suggest(t.Type, types))
		return t
	}
	l.fields(n, "a task of type "+t.Type, []string{required}, readers)
	return t
}

// beside resolves a child's path against the file being read.
func (l *loader) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	parent := l.open[len(l.open)-1]
	if target, err := filepath.EvalSymlinks(parent); err == nil && !strings.HasPrefix(parent, "/dev/") {
		parent = target
	}
	if path = filepath.Join(filepath.Dir(parent), path); path == "-" {
		return "./-"
	}
	return path
}

func (l *loader) rejection(t *Task) func(*node) {
	return func(n *node) {
		t.Rejected = &Rejection{MaxRetries: 1, Where: l.at(n)}
		l.fields(n, "rejected", []string{"to"}, map[string]func(*node){"to": l.text(&t.Rejected.To), "max_retries": l.scalar(&t.Rejected.MaxRetries)})
		if t.Rejected.MaxRetries < 0 {
			l.fail(l.at(n), "max_retries must not be negative")
		}
	}
}
