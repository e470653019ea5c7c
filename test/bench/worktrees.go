package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"perclst/lib/home"
	"perclst/lib/workspace"
)

// repository commits count files, 50 to a folder.
func (b *bench) repository(count int) {
	for i := range count {
		b.write(fmt.Sprintf("src/d%d/f%d.go", i/50, i), strings.Repeat(fmt.Sprintln("line of file", i), 100))
	}
	b.sh("git init -q . && git config gc.auto 0 && git add . && git commit -qm first && git repack -adq && " +
		"sleep 1 && git status --short")
}

func (b *bench) worktree(name string) *workspace.Worktree {
	spec := workspace.Spec{Dir: b.home + "/.perclst/worktrees/" + name, Checkout: b.dir, Branch: []string{name}}
	return must(workspace.OpenWorktree(home.Dir(b.home+"/.perclst"), spec))
}

// step compares one step of a run with a peer. No command does that step alone, so it is timed in this process.
func (b *bench) step(work string, prepare, ours func(), peer job, most float64) {
	var ourTimes, peerTimes []time.Duration
	for range 5 {
		prepare()
		start := time.Now()
		ours()
		ourTimes = append(ourTimes, time.Since(start))
		took, _ := b.once(peer, peer.argv)
		peerTimes = append(peerTimes, took)
	}
	slices.Sort(ourTimes)
	slices.Sort(peerTimes)
	printVersus(work, sample{time: ourTimes[2]}, peer.name, sample{time: peerTimes[2]}, most)
}

func worktrees(b *bench) {
	b.repository(20_000)
	tree := b.worktree("made")
	add := cmd("git worktree add -q -f --detach ../peer").named("git worktree add").creating(b.home + "/peer")
	b.step("making a worktree, 20000 files",
		func() { must(tree.Remove()) },
		func() { check(tree.Make(context.Background(), b.dir)) }, add, 1.1)
	b.patience = 30 * time.Second
	const clean = "rm -rf ~/.perclst/workspaces .claude/worktrees && git worktree prune"
	b.versus("start -w, 20000 files", cmd("perclst start -w hi").after(clean),
		cmd("claude -p hi --worktree").named("claude -p --worktree").after(clean), 1.1)
}

func merge(b *bench) {
	b.repository(50_000)
	tree := b.worktree("merged")
	check(tree.Make(context.Background(), b.dir))
	change := func() {
		b.sh("git checkout -q src/d7 && sed -i.old 1d " + tree.Dir + "/src/d7/* && rm " + tree.Dir + "/src/d7/*.old")
	}
	b.step("saving and merging 50 changed files of 50000", change, func() {
		trees := []*workspace.Worktree{tree}
		planned := must(workspace.PlanMerge(context.Background(), home.Dir(b.home+"/.perclst"), b.dir, trees))
		defer planned.Close()
		must(planned.Apply())
		if len(planned.Files) != 50 {
			panic(fmt.Sprintf("the merge changed %d files", len(planned.Files)))
		}
	}, cmd("git status").named("git status"), 10)
}

// sessionWork times what users do with a session's worktree. Each command needs the one before it, so each runs once.
func sessionWork(b *bench) {
	b.repository(20_000)
	b.model.On("EDIT", bash("perl -ni -e 'print if $. > 1; close ARGV if eof' src/d7/*"))
	b.once(job{}, strings.Fields("perclst start EDIT -w -n a --yes"))
	b.sh("echo mine >>src/d8/f400.go")
	for _, command := range []string{
		"diff a", "diff a --stat", "merge --dry-run a", "merge --update a", "discard a", "restore a", "merge a",
		"delete a", "gc --older-than 0s",
	} {
		b.single(command+", 50 of 20000 files changed", cmd("perclst "+command))
	}
}
