#!/bin/sh
# Writes store.tar.gz: what release dd9768d stores in ordinary use. release_test.go opens it with today's code.
# With that release's binaries and claude first on PATH, run from this folder:
#
#     go run ../../../cmd/scripted-model scenes.json sh make.sh
set -eu
archive=$PWD/store.tar.gz
root=/tmp/perclst-release # the test replaces this path with its own
mkdir "$root"
trap 'rm -rf "$root"' EXIT
export HOME="$root/home"
mkdir "$HOME" "$root/project"
printf '[user]\nname=Test\nemail=test@example.invalid\n' >"$HOME/.gitconfig"

# Claude Code records its prompts, its tools and the machine in each transcript. That is 150 KB, and not ours
# to publish. This leaves the conversation, and writes in place, because the release kept hard links.
slim() {
	for file in "$HOME"/.perclst/transcripts/*/*.jsonl; do
		jq -cs 'reduce (.[] | select(.type == "user" or .type == "assistant")) as $record
			([]; . + [$record + {parentUuid: .[-1].uuid}]) | .[]' "$file" >"$root/slim"
		cat "$root/slim" >"$file"
	done
}

cd "$root/project"
git init -q -b main --template= .
echo title >title.txt
cat >pipeline.yaml <<'END'
tasks:
  - {type: agent, name: planner, task: plan the work}
  - type: parallel
    worktree: true
    tasks:
      - {type: script, name: left, command: 'echo left >>left.txt; touch ~/left-done'}
      - type: script
        name: right
        command: |
          echo right >>right.txt
          until [ -e ~/left-done ]; do sleep 1; done
          [ -e ~/go-on ] || { sleep 2; touch ~/stuck; sleep 60; }
  - {type: agent, name: planner, task: 'check ${{ tasks.planner.output }}'}
END
git add -A
git commit -qm first

# A session of two turns, a fork of it, and a session in the trash.
perclst start "write the first draft" --name impl --label docs --yes
perclst resume impl "revise it" --yes
perclst fork impl "try another way" --name other
perclst start "say something" --name binned
perclst delete binned

# A rewind of files, whose output names the id that undoes it.
perclst start "spoil the title" --name spoiler --yes
perclst rewind spoiler 1 --files --format json >"$root/rewind.json"

# A linked worktree with a session of the same name, and another one in the trash.
git worktree add -q -b side "$root/side"
cd "$root/side"
perclst start "work on the side" --name impl
perclst start "deleted on the side" --name other
perclst delete other
cd "$root/project"

# A bundle of a session that the store no longer has.
perclst start "remember the voyage" --name traveller
slim
perclst export traveller >"$root/bundle.tar"
perclst delete traveller --purge

# A pipeline that is stopped while one of its two worktrees is unfinished.
perclst run pipeline.yaml --batch &
until [ -e "$HOME/stuck" ]; do sleep 1; done
kill -TERM $!
wait $! || true

# Claude Code's own files are left out, as if its 30 days had passed.
slim
cd "$root"
tar --owner=0 --group=0 --numeric-owner --hard-dereference -czf "$archive" \
	home/.perclst home/.gitconfig home/left-done project side bundle.tar rewind.json
