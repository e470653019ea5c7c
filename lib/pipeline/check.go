package pipeline

import (
	"maps"
	"slices"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/procedure"
	"perclst/lib/session"
	"perclst/lib/text"
)

// checker finds what is wrong between tasks, or between a task and the project.
type checker struct {
	*loader
	vars       map[string]string
	config     *config.Config
	log        *cli.Log
	procedures map[string]error
}

// scope is the names of the tasks whose output exists by some point in a run.
type scope struct {
	names map[string]bool
	outer *scope
}

func (s *scope) add(name string) {
	if s.names == nil {
		s.names = map[string]bool{}
	}
	s.names[name] = true
}

func (s *scope) has(name string) bool { return s != nil && (s.names[name] || s.outer.has(name)) }

func (s *scope) all() []string {
	if s == nil {
		return nil
	}
	return append(slices.Sorted(maps.Keys(s.names)), s.outer.all()...)
}

func (c *checker) sequence(tasks []*Task, earlier *scope) {
	siblings := map[string]int{}
	for i, t := range tasks {
		if r := t.Rejected; r != nil && len(c.problems) < maxProblems {
			var found bool
			if r.target, found = siblings[r.To]; !found {
				c.fail(r.where, "rejected.to %q names no earlier task in the same list; %s", r.To, text.Suggest(r.To, slices.Sorted(maps.Keys(siblings))))
			}
		}
		if _, taken := siblings[t.Name]; !taken && t.Name != "" {
			siblings[t.Name] = i
		}
		c.task(t, earlier)
	}
}

func (c *checker) parallel(group *Task, earlier *scope) {
	if _, inGit := config.GitRoot(c.config.Project); group.Worktree && !inGit {
		c.fail(group.where, "worktree needs a git repository, and %s is in none", c.config.Project)
	}
	branchOf := map[string]*Task{}
	var finished []string
	for _, branch := range group.Tasks {
		if branch.Rejected != nil {
			c.fail(branch.Rejected.where, `parallel tasks have no earlier one to go back to; put both in a task of type "pipeline"`)
		}
		for t := range All(branch) {
			if other := branchOf[t.Name]; t.Type == Agent && t.Name != "" && other != nil && other != branch {
				c.fail(t.where, "two parallel tasks cannot share the session %q", t.Name)
			} else if t.Type == Agent {
				branchOf[t.Name] = branch
			}
		}
		own := &scope{outer: earlier}
		c.task(branch, own)
		finished = slices.AppendSeq(finished, maps.Keys(own.names))
	}
	for _, name := range finished {
		earlier.add(name)
	}
}

func (c *checker) task(t *Task, earlier *scope) {
	switch t.Type {
	case Agent:
		c.agent(t, earlier)
	case Script:
		for _, piece := range pieces(t.Command) {
			if piece.kind != plain {
				c.fail(t.where, `%s is never put into a command; read "$%sKEY" or the file "$%s/NAME"`, piece.text, varPrefix, outputsVariable)
			}
		}
	case Parallel:
		c.parallel(t, earlier)
	default:
		c.sequence(t.Tasks, earlier)
	}
	if t.isLeaf() && t.Name != "" {
		if err := session.CheckName("name", t.Name); err != nil {
			c.fail(t.where, "%v", err)
		}
		earlier.add(t.Name)
	}
}

func (c *checker) agent(t *Task, earlier *scope) {
	if err := config.Choose(&t.Effort, config.Efforts); err != nil {
		c.fail(t.where, "effort %v", err)
	}
	for _, label := range t.Labels {
		if err := session.CheckName("label", label); err != nil {
			c.fail(t.where, "%v", err)
		}
	}
	if _, loaded := c.procedures[t.Procedure]; t.Procedure != "" && !loaded && len(c.problems) < maxProblems {
		_, c.procedures[t.Procedure] = procedure.Load(c.config, t.Procedure, c.log)
	}
	if err := c.procedures[t.Procedure]; err != nil {
		c.fail(t.where, "%v; %s", err, cli.AsError(err).Hint)
	}
	for _, piece := range pieces(t.Prompt) {
		switch _, given := c.vars[piece.name]; {
		case len(c.problems) >= maxProblems:
		case piece.kind == variable && !given && c.vars != nil:
			c.fail(t.where, "%s needs --var %s=VALUE; %s", piece.text, piece.name, text.Suggest(piece.name, slices.Sorted(maps.Keys(c.vars))))
		case piece.kind == output && !earlier.has(piece.name):
			c.fail(t.where, "%s names no agent or script that runs before this one; %s", piece.text, text.Suggest(piece.name, earlier.all()))
		case piece.kind == malformed:
			c.fail(t.where, "%s must be ${{ vars.KEY }} or ${{ tasks.NAME.output }}", piece.text)
		}
	}
}
