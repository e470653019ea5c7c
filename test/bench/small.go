package main

import "time"

// unfelt is the most that a small command may take: nobody feels that beside a model.
const unfelt = 25 * time.Millisecond

// small times every command that needs no claude, on the least that gives each something to work on.
func small(b *bench) {
	b.patience = time.Second / 4
	b.write("p.yaml", "tasks: [{type: script, command: 'true'}]")
	b.sh("git init -q . && perclst start hi -n s && perclst run p.yaml && perclst export s >../s.tar")
	for _, command := range []string{
		"list", "resolve s", "show s", "analyze s", "summarize", "grep hi", "rewind --list s", "export s",
		"sweep --here --dry-run", "restore", "gc", "run --dry-run p.yaml", "run p.yaml", "runs", "logs s", "wait s",
		"stop s", "approve --list", "skills", "procedures", "config", "completion bash", "version", "help",
		"rename s s", "tag s x", "import ../s.tar",
	} {
		b.alone(command, cmd("perclst "+command), unfelt)
	}
	path := b.sh("perclst resolve s --jq .transcript_path")
	for _, verb := range []string{
		"stats", "turns", "filter --jq .type", "cut --drop 0", "trim", "redact", "check", "repair",
	} {
		b.alone("perclst-transcript "+verb, cmd("perclst-transcript "+verb, path), unfelt)
	}
	b.alone("delete", cmd("perclst delete s").after("perclst restore s 2>/dev/null || true"), unfelt)

	b.model.On("EDIT", bash("echo x >>f"))
	b.sh("perclst start EDIT -n edit --yes && perclst resume edit EDIT --yes")
	b.alone("diff, one turn", cmd("perclst diff edit 0"), unfelt)
	b.alone("diff, two turns", cmd("perclst diff edit"), unfelt)
	// By id, because each rewind adds a session for a look-up by name to read.
	id := b.sh("perclst resolve edit --jq .id")
	b.alone("rewind", cmd("perclst rewind "+id+" 0"), unfelt)
	b.alone("rewind --files", cmd("perclst rewind "+id+" 1 --files").after(`printf 'x\nx\n' >f`), unfelt)
}
