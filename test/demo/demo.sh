#!/bin/sh
# The main job, in the scratch HOME that scripted-model makes.
set -e
echo "This is the real Claude Code, but the model is scripted: no account is used and the costs are not real."
mkdir -p "$HOME/app/.claude/skills/go-style"
cd "$HOME/app"
printf -- '---\npaths: "**/*.go"\n---\nEvery exported name has a doc comment.\n' >.claude/skills/go-style/SKILL.md

show() {
	printf '\n$ %s\n' "$1"
	eval "$1"
}
show 'perclst start "add a greeting" --name implementer --procedure conductor --allowed-tools Write'
show 'perclst list'
show 'perclst rename implementer hotfix-session'
show 'perclst resume hotfix-session "carry on"'
