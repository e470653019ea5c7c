#!/bin/sh
# job.sh REPOSITORY TASK.md OUT.tar [--trust] [START FLAGS]
# Runs one task in a fresh clone, and packs result.json, changes.patch and session.tar.
# --trust lets the repository's own settings run programs and grant tools, for this job.
# A failed agent is a result too. It exits non-zero only if trying again might help.
set -eu
repository=$1 task=$2 out=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git -c advice.detachedHead=false clone --quiet "$repository" "$work/repo"
base=$(git -C "$work/repo" rev-parse HEAD)
mkdir "$work/out"
if [ "${1-}" = --trust ]; then
	shift
	trap 'perclst trust --remove "$work/repo" >/dev/null; rm -rf "$work"' EXIT
	perclst trust "$work/repo" >/dev/null
fi

status=0
(cd "$work/repo" && exec perclst start - --name "$(basename "$task" .md)" --label fleet --format json "$@") <"$task" >"$work/out/result.json" || status=$?
if [ "$status" = 7 ] || [ "$status" -ge 127 ] || [ ! -s "$work/out/result.json" ]; then
	exit "$status"
fi

git -C "$work/repo" add --all
git -C "$work/repo" diff --cached --binary "$base" >"$work/out/changes.patch"
session=$(cd "$work/repo" && perclst list --here --jq '.[0].id // empty')
if [ -n "$session" ]; then
	perclst export "$session" >"$work/out/session.tar"
fi
tar -C "$work/out" -cf "$out.part" .
mv "$out.part" "$out"
