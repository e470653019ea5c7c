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
// On the way it finds each Rejection's Target, and gives each effort its usual spelling.
type checker struct {
	problems
	vars       map[string]string
	config     *config.Config
	log        *fault.Log
	procedures map[string]error // what is wrong with each one that has been loaded
}

func check(tasks []Task, vars map[string]string, settings *config.Config, log *fault.Log) error {
	c := &checker{vars: vars, config: settings, log: log, procedures: map[string]error{}}
	c.sequence(tasks, newScope(nil))
	if vars != nil {
		c.variables(tasks, false)
	}
	return c.err()
}

// scope is the names of the tasks whose output exists by some point in a run.
type scope struct {
	names map[string]bool
	outer *scope
}

func newScope(outer *scope) *scope { return &scope{names: map[string]bool{}, outer: outer} }

func (s *scope) has(name string) bool { return s != nil && (s.names[name] || s.outer.has(name)) }

func (s *scope) all() []string {
	if s == nil {
		return nil
	}
	return append(slices.Sorted(maps.Keys(s.names)), s.outer.all()...)
}

func (c *checker) task(t Task, earlier *scope) {
	switch t := t.(type) {
	case *Agent:
		c.agentSettings(t)
		c.agentProcedure(t)
		c.agentPrompt(t, earlier)
	case *Script:
		c.script(t)
	case *Sequence:
		c.sequence(t.Tasks, earlier)
	case *Parallel:
		c.parallel(t, earlier)
	}
	if head := t.Head(); IsLeaf(t) && head.Name != "" {
		if err := session.CheckName("name", head.Name); err != nil {
			c.fail(head.Where, "%v", err)
		}
		earlier.names[head.Name] = true
	}
}

func (c *checker) sequence(tasks []Task, earlier *scope) {
	indexOf := map[string]int{} // of the first task with each name
	for i, t := range tasks {
		head := t.Head()
		if head.Rejected != nil {
			c.findTarget(head.Rejected, indexOf)
		}
		if _, taken := indexOf[head.Name]; !taken && head.Name != "" {
			indexOf[head.Name] = i
		}
		c.task(t, earlier)
	}
}

func (c *checker) findTarget(r *Rejection, indexOf map[string]int) {
	target, found := indexOf[r.To]
	if !found && !c.full() {
		c.fail(r.where, "rejected.to %q names no earlier task in the same list; %s", r.To, suggestKey(r.To, indexOf))
	}
	r.Target = target
}

func (c *checker) parallel(group *Parallel, earlier *scope) {
	if _, inGit := git.Root(c.config.Checkout); group.Worktree && !inGit {
		c.fail(group.Where, "worktree needs a git repository, and %s is in none", c.config.Checkout)
	}
	branchOf := map[string]Task{} // by the name of a session
	finished := map[string]bool{}
	for _, branch := range group.Tasks {
		if r := branch.Head().Rejected; r != nil {
			c.fail(r.where, `parallel tasks have no earlier one to go back to; put both in a task of type "pipeline"`)
		}
		for agent := range All[*Agent](branch) {
			if other := branchOf[agent.Name]; agent.Name != "" && other != nil && other != branch {
				c.fail(agent.Where, "two parallel tasks cannot share the session %q", agent.Name)
				continue
			}
			branchOf[agent.Name] = branch
		}
		own := newScope(earlier) // a branch cannot count on the outputs of the others
		c.task(branch, own)
		maps.Copy(finished, own.names)
	}
	maps.Copy(earlier.names, finished)
}

func (c *checker) script(t *Script) {
	for _, piece := range Pieces(t.Command) {
		if piece.Kind != Plain {
			c.fail(t.Where, `%s is never put into a command; read "$%sKEY" or the file "$%s/NAME"`,
				piece.Text, VarPrefix, OutputsVariable)
		}
	}
}

func (c *checker) agentSettings(t *Agent) {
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
}

func (c *checker) agentProcedure(t *Agent) {
	if t.Procedure == "" || c.full() {
		return
	}
	err, loaded := c.procedures[t.Procedure]
	if !loaded {
		err = c.loadProcedure(t.Procedure)
		c.procedures[t.Procedure] = err
	}
	if err != nil {
		c.fail(t.Where, "%v; %s", err, fault.AsError(err).Hint)
	}
}

func (c *checker) loadProcedure(name string) error {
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

func (c *checker) agentPrompt(t *Agent, earlier *scope) {
	for _, piece := range Pieces(t.Prompt) {
		if c.full() {
			return
		}
		_, given := c.vars[piece.Name]
		switch {
		case piece.Kind == Variable && !given && c.vars != nil:
			c.fail(t.Where, "%s needs --var %s=VALUE; %s", piece.Text, piece.Name, suggestKey(piece.Name, c.vars))
		case piece.Kind == Output && !earlier.has(piece.Name):
			c.fail(t.Where, "%s names no agent or script that runs before this one; %s",
				piece.Text, text.Suggest(piece.Name, earlier.all()))
		case piece.Kind == Malformed:
			c.fail(t.Where, "%s must be ${{ vars.KEY }} or ${{ tasks.NAME.output }}", piece.Text)
		}
	}
}

// variables refuses the scripts that may run and read a variable which nobody gave.
// A task marked done runs only if a retry passes over it.
func (c *checker) variables(tasks []Task, retried bool) {
	backTo := len(tasks) // the earliest task that a later one can send the run back to
	for i, t := range slices.Backward(tasks) {
		head := t.Head()
		again := retried || i >= backTo
		if head.Done && !again {
			continue
		}
		if head.Rejected != nil && head.Rejected.MaxRetries > 0 {
			backTo = min(backTo, head.Rejected.Target)
		}
		c.variables(t.Children(), again)
		if script, isScript := t.(*Script); isScript {
			c.commandVariables(script.Command, script.Where)
		}
	}
}

func (c *checker) commandVariables(command, where string) {
	for _, key := range requiredVars(command) {
		name := VarPrefix + key
		_, given := c.vars[key]
		_, inherited := os.LookupEnv(name)
		if !given && !inherited {
			c.fail(where, "$%s needs --var %s=VALUE, or a default as in ${%s:-VALUE}; %s",
				name, key, name, suggestKey(key, c.vars))
		}
	}
}
