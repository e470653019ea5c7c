package main

import (
	"strings"
	"time"
)

var empty = cmd("empty").named("empty Go program")

// oneSession makes the least that every command has something to work on.
func (b *bench) oneSession() {
	b.patience = time.Second
	b.write("p.yaml", "tasks: [{type: script, command: 'true'}]")
	b.sh("git init -q . && perclst start hi -n s && perclst run p.yaml && perclst export s >../s.tar")
}

// small times every command that needs neither claude nor fsync.
func small(b *bench) {
	b.oneSession()
	path := b.sh("perclst resolve s --jq .transcript_path")
	for command := range strings.SplitSeq("list,resolve s,show s,analyze s,summarize,grep hi,rewind --list s,export "+
		"s,sweep --here --dry-run,restore,gc,"+
		"run --dry-run p.yaml,runs,logs s,wait s,stop s,approve --list,skills,procedures,config,completion "+
		"bash,version,help", ",") {
		b.versus(command, cmd("perclst "+command), empty, 3)
	}
	for verb := range strings.SplitSeq("stats,turns,filter --jq .type,cut --drop 0,trim,redact,check,repair", ",") {
		b.versus("perclst-transcript "+verb, cmd("perclst-transcript "+verb, path), empty, 3)
	}
	b.versus("delete", cmd("perclst delete s").after("perclst restore s 2>/dev/null || true"), empty, 3)
	b.model.On("EDIT", bash("echo x >>p.yaml"))
	b.sh("perclst start EDIT -n edit --yes && perclst resume edit EDIT --yes")
	b.versus("diff, one turn", cmd("perclst diff edit 0"), empty, 3)
	b.versus("diff, two turns (runs git once)", cmd("perclst diff edit"), empty, 3)
}

// writers times the commands that fsync. On a file system in memory, fsync returns at once.
func writers(b *bench, where string, most float64) {
	b.oneSession()
	b.versus("run, less its script"+where, cmd("perclst run p.yaml").without(cmd("sh -c true")), empty, most)
	for command := range strings.SplitSeq("rename s s,tag s x,import ../s.tar", ",") {
		b.versus(command+where, cmd("perclst "+command), empty, most)
	}
	b.model.On("EDIT", bash("echo x >f"))
	b.sh("perclst start EDIT -n edit --yes")
	// By id, because each rewind adds a session for a look-up by name to read.
	b.versus("rewind"+where, cmd("perclst rewind "+b.sh("perclst resolve s --jq .id")+" 0"), empty, most)
	b.versus("rewind --files (runs git)"+where, cmd("perclst rewind "+b.sh("perclst resolve edit --jq .id")+
		" 1 --files").after("echo x >f"), empty, most)
}
