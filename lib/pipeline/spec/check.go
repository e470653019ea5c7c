package spec

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/procedure"
	"perclst/lib/session"
	"perclst/lib/text"
)

// checker finds what is wrong between tasks, or between a task and the project.
type checker struct {
	*loader
	vars       map[string]string
	config     *config.Config
	log        *fault.Log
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
			if r.Target, found = siblings[r.To]; !found {
				c.fail(r.Where, "rejected.to %q names no earlier task in the same list; %s", r.To, text.Suggest(r.To, slices.Sorted(maps.Keys(siblings))))
			}
		}
		if _, taken := siblings[t.Name]; !taken && t.Name != "" {
			siblings[t.Name] = i
		}
		c.task(t, earlier)
	}
}

func (c *checker) parallel(group *Task, earlier *scope) {
	if _, inGit := git.Root(c.config.Checkout); group.Worktree && !inGit {
		c.fail(group.Where, "worktree needs a git repository, and %s is in none", c.config.Checkout)
	}
	branchOf := map[string]*Task{}
	var finished []string
	for _, branch := range group.Tasks {
		if branch.Rejected != nil {
			c.fail(branch.Rejected.Where, `parallel tasks have no earlier one to go back to; put both in a task of type "pipeline"`)
		}
		for t := range All(branch) {
			if other := branchOf[t.Name]; t.Type == Agent && t.Name != "" && other != nil && other != branch {
				c.fail(t.Where, "two parallel tasks cannot share the session %q", t.Name)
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
		for _, piece := range Pieces(t.Command) {
			if piece.Kind != Plain {
				c.fail(t.Where, `%s is never put into a command; read "$%sKEY" or the file "$%s/NAME"`, piece.Text, VarPrefix, OutputsVariable)
			}
		}
	case Parallel:
		c.parallel(t, earlier)
	default:
		c.sequence(t.Tasks, earlier)
	}
	if t.IsLeaf() && t.Name != "" {
		if err := session.CheckName("name", t.Name); err != nil {
			c.fail(t.Where, "%v", err)
		}
		earlier.add(t.Name)
	}
}

func (c *checker) agent(t *Task, earlier *scope) {
	if err := config.Choose(&t.Effort, config.Efforts); err != nil {
		c.fail(t.Where, "effort %v", err)
	}
	if _, err := claude.CleanRules(t.AllowedTools, false); err != nil {
		c.fail(t.Where, "allowed_tools: %v", err)
	}
	if _, err := claude.CleanRules(t.DisallowedTools, true); err != nil {
		c.fail(t.Where, "disallowed_tools: %v", err)
	}
	for _, label := range t.Labels {
		if err := session.CheckName("label", label); err != nil {
			c.fail(t.Where, "%v", err)
		}
	}
	if _, loaded := c.procedures[t.Procedure]; t.Procedure != "" && !loaded && len(c.problems) < maxProblems {
		c.procedures[t.Procedure] = c.checkProcedure(t.Procedure)
	}
	if err := c.procedures[t.Procedure]; err != nil {
		c.fail(t.Where, "%v; %s", err, fault.AsError(err).Hint)
	}
	for _, piece := range Pieces(t.Prompt) {
		switch _, given := c.vars[piece.Name]; {
		case len(c.problems) >= maxProblems:
		case piece.Kind == Variable && !given && c.vars != nil:
			c.fail(t.Where, "%s needs --var %s=VALUE; %s", piece.Text, piece.Name, text.Suggest(piece.Name, slices.Sorted(maps.Keys(c.vars))))
		case piece.Kind == Output && !earlier.has(piece.Name):
			c.fail(t.Where, "%s names no agent or script that runs before this one; %s", piece.Text, text.Suggest(piece.Name, earlier.all()))
		case piece.Kind == Malformed:
			c.fail(t.Where, "%s must be ${{ vars.KEY }} or ${{ tasks.NAME.output }}", piece.Text)
		}
	}
}

func (c *checker) checkProcedure(name string) error {
	p, err := procedure.Load(c.config, name, c.log)
	if err != nil {
		return err
	}
	if _, err := claude.CleanRules(p.AllowedTools, false); err != nil {
		return fmt.Errorf("procedure %s: %w", name, err)
	}
	if _, err := claude.CleanRules(p.DisallowedTools, true); err != nil {
		return fmt.Errorf("procedure %s: %w", name, err)
	}
	return nil
}

// variables refuses the scripts that may run and read a variable which nobody gave.
// A task marked done runs only if a retry passes over it.
func (c *checker) variables(tasks []*Task, retried bool) {
	backTo := len(tasks) // the earliest task that a later one can send the run back to
	for i, t := range slices.Backward(tasks) {
		again := retried || i >= backTo
		if t.Done && !again {
			continue
		}
		if t.Rejected != nil && t.Rejected.MaxRetries > 0 {
			backTo = min(backTo, t.Rejected.Target)
		}
		c.variables(t.Tasks, again)
		for _, key := range requiredVars(t.Command) {
			_, given := c.vars[key]
			_, inherited := os.LookupEnv(VarPrefix + key)
			if !given && !inherited {
				c.fail(t.Where, "$%s%s needs --var %s=VALUE, or a default as in ${%s%s:-VALUE}; %s",
					VarPrefix, key, key, VarPrefix, key, text.Suggest(key, slices.Sorted(maps.Keys(c.vars))))
			}
		}
	}
}
