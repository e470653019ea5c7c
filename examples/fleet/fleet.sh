#!/bin/sh
# fleet.sh HOSTS DIR [START FLAGS]
# Runs each DIR/*.md on one of the HOSTS (GNU parallel's --sshloginfile), on HEAD of this repository.
# Results go to DIR/NAME/, and the sessions are imported here. Run it again to finish what is left.
set -eu
hosts=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
project=$(git rev-parse --show-toplevel)
cp "$(dirname "$0")/job.sh" "$2/job.sh"
cd "$2"
shift 2
[ -f repo.bundle ] || git -C "$project" bundle create --quiet "$PWD/repo.bundle" HEAD
# The job log goes by position, so the list of tasks must not change between runs.
[ -f tasks ] || printf '%s\n' *.md >tasks

# What matters is whether each task has a result, which is checked below.
parallel --sshloginfile "$hosts" --workdir ... --joblog joblog --resume-failed --retries 3 --quote \
	--transferfile job.sh --transferfile repo.bundle --transferfile {} --return {.}.tar --cleanup \
	sh job.sh repo.bundle {} {.}.tar "$@" :::: tasks || true

failed=0
while IFS= read -r task; do
	name=${task%.md}
	status="no result"
	if [ -f "$name.tar" ]; then
		mkdir -p "$name"
		tar -C "$name" -xf "$name.tar"
		[ ! -f "$name/session.tar" ] || perclst import "$name/session.tar" --cwd "$project" >/dev/null
		status=$(jq -r .status "$name/result.json")
	fi
	printf '%s\t%s\n' "$name" "$status"
	[ "$status" = completed ] || failed=1
done <tasks
exit "$failed"
