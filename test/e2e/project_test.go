package e2e

import "testing"

func TestWorktreesAreOneProject(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	w.sh("git worktree add -q ../side").ok()
	side := w.in(w.root + "/side")
	w.write(".perclst/config.json", `{"model":"main-model"}`)
	side.write(".perclst/config.json", `{"model":"side-model"}`)

	side.perclst("start", "hi", "--name", "impl").ok()
	w.equal(w.lastRequest().Get("model").Str, "side-model")
	w.equal(w.record("impl").Get("[project,workspace]").Raw, toJSON([]string{w.dir, side.dir}))
	w.contains(w.perclst("list").ok().stdout, "\t"+side.dir+"\t")
	w.perclst("start", "hi", "--name", "impl").fails(4, "name_taken")
	for _, checkout := range []*world{w, side} {
		w.equal(checkout.perclst("list", "--here", "--jq", "length").ok().line(), "1")
	}

	// A pipeline must not hand its task to an agent that works in another checkout.
	w.write("p.yaml", "tasks: [{type: agent, name: impl, task: hi}]")
	w.perclst("run", "p.yaml").ok()
	w.equal(w.record("impl").Get("workspace").Str, w.dir)
	w.equal(side.record("impl").Get("workspace").Str, side.dir)

	w.sh("git worktree remove --force ../side").ok()
	w.equal(w.perclst("list", "--here", "--jq", "length").ok().line(), "2")
}
