#!/bin/sh
# fleet.sh HOSTS DIR [--trust] [START FLAGS]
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

# The flags travel in a script, where parallel does not read them as its own.
printf 'exec sh job.sh repo.bundle "$1" "$2" %s\n' "$(for flag; do printf %s "$flag" | parallel -0 --shellquote; done | tr '\n' ' ')" >run.sh
# A job whose machine was lost before its result came back must run again.
if [ -f joblog ]; then
	awk 'NR == 1 || system("test -f " $1 ".tar") == 0 || $7 != 0' joblog >joblog.new && mv joblog.new joblog
fi

# What matters is whether each task has a result, which is checked below.
parallel --sshloginfile "$hosts" --workdir ... --joblog joblog --resume-failed --retries 3 \
	--transferfile job.sh --transferfile run.sh --transferfile repo.bundle --transferfile {} --return {#}.tar --cleanup \
	sh run.sh {} {#}.tar :::: tasks || true

failed=0 number=0
while IFS= read -r task; do
	name=${task%.md} number=$((number + 1))
	status="no result"
	if [ -f "$number.tar" ]; then
		mkdir -p "$name"
		tar -C "$name" -xf "$number.tar"
		[ ! -f "$name/session.tar" ] || perclst import "$name/session.tar" --cwd "$project" >/dev/null
		status=$(jq -r .status "$name/result.json")
	fi
	printf '%s\t%s\n' "$name" "$status"
	[ "$status" = completed ] || failed=1
done <tasks
exit "$failed"
