package spec

import (
	"cmp"
	"maps"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/text"
)

var kindNames = []string{
	string(KindAgent), string(KindScript), string(KindPipeline), string(KindChild), string(KindParallel),
}

// task reads one task. It returns nil if it cannot tell of what kind that is.
func (l *loader) task(n *node, id string) Task {
	if !l.expect(n, object, "a task") {
		return nil
	}
	kind, where := l.kindOf(n)
	header := Header{ID: id, Kind: Kind(kind), Where: l.at(n)}
	switch header.Kind {
	case KindAgent:
		return l.agent(n, header)
	case KindScript:
		return l.script(n, header)
	case KindPipeline:
		return l.sequence(n, header)
	case KindChild:
		return l.child(n, header)
	case KindParallel:
		return l.parallel(n, header)
	}
	l.fail(where, "a task's type must be one of %s, not %q; %s",
		strings.Join(kindNames, ", "), text.Head(kind, 60), text.Suggest(kind, kindNames))
	return nil
}

// kindOf returns a task's type, and where that is written.
func (l *loader) kindOf(task *node) (kind, where string) {
	where = l.at(task)
	for _, field := range task.items {
		if strings.EqualFold(field.key, "type") {
			kind = cli.Spelling(field.text, kindNames)
			where = l.at(field)
		}
	}
	return kind, where
}

// taskFields reads the keys that every task may have, and those of its own kind.
func (l *loader) taskFields(n *node, header *Header, required string, own readers) {
	all := readers{
		"type":    ignore,
		"name":    l.text(&header.Name),
		"done":    l.flag(&header.Done),
		"sandbox": l.optionalFlag(&header.Sandbox),
	}
	maps.Copy(all, own)
	l.fields(n, "a task of type "+string(header.Kind), required, all)
}

// titleOf is a task's name, or else the start of what it does.
func titleOf(header Header, work string) string {
	return cmp.Or(header.Name, text.Line(work, 60))
}

func (l *loader) agent(n *node, header Header) *Agent {
	t := &Agent{Header: header}
	own := readers{
		"task":             l.text(&t.Prompt),
		"procedure":        l.text(&t.Procedure),
		"model":            l.text(&t.Model),
		"effort":           l.text(&t.Effort),
		"labels":           l.texts(&t.Labels),
		"allowed_tools":    l.texts(&t.AllowedTools),
		"disallowed_tools": l.texts(&t.DisallowedTools),
		"rejected":         l.rejection(&t.Header),
	}
	for key, limit := range t.Limits.Fields() {
		own[key] = l.scalar(limit)
	}
	l.taskFields(n, &t.Header, "task", own)
	t.Title = titleOf(t.Header, t.Prompt)
	return t
}

func (l *loader) script(n *node, header Header) *Script {
	t := &Script{Header: header}
	l.taskFields(n, &t.Header, "command", readers{
		"command":       l.text(&t.Command),
		"timeout":       l.scalar(&t.Timeout),
		"allow_failure": l.flag(&t.AllowFailure),
		"rejected":      l.rejection(&t.Header),
	})
	t.Title = titleOf(t.Header, t.Command)
	return t
}

func (l *loader) sequence(n *node, header Header) *Sequence {
	t := &Sequence{Header: header}
	l.taskFields(n, &t.Header, "tasks", readers{"tasks": l.tasks(&t.Tasks, t.ID+".")})
	t.Title = titleOf(t.Header, string(t.Kind))
	return t
}

func (l *loader) child(n *node, header Header) *Sequence {
	t := &Sequence{Header: header}
	l.taskFields(n, &t.Header, "path", readers{"path": func(path *node) {
		l.text(&t.Path)(path)
		if t.Path != "" {
			t.Tasks = l.file(l.beside(t.Path), l.at(path), t.ID+".")
		}
	}})
	t.Title = titleOf(t.Header, t.Path)
	return t
}

func (l *loader) parallel(n *node, header Header) *Parallel {
	t := &Parallel{Header: header}
	l.taskFields(n, &t.Header, "tasks", readers{
		"tasks":    l.tasks(&t.Tasks, t.ID+"."),
		"worktree": l.flag(&t.Worktree),
	})
	t.Title = titleOf(t.Header, string(t.Kind))
	return t
}

func (l *loader) rejection(header *Header) reader {
	return func(n *node) {
		r := &Rejection{MaxRetries: 1, where: l.at(n)}
		l.fields(n, "rejected", "to", readers{"to": l.text(&r.To), "max_retries": l.scalar(&r.MaxRetries)})
		if r.MaxRetries < 0 {
			l.fail(r.where, "max_retries must not be negative")
		}
		header.Rejected = r
	}
}
