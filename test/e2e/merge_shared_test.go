package e2e

import "testing"

func TestAForkIsMergedAfterItsParent(t *testing.T) {
	for name, merge := range map[string]string{
		"together": "perclst merge a b",
		"in turn":  "perclst merge a && perclst gc && perclst merge b",
		"updated":  "perclst merge a && perclst merge --update b && perclst merge b",
	} {
		t.Run(name, func(t *testing.T) {
			w := mergeWorld(t)
			w.worksApart("a", "perl -pi -e 's/^1$/a/' f; echo d >draft; echo k >kept")
			w.agentRuns("perl -pi -e 's/^a$/b/' f; rm draft", "fork", "a", "-n", "b")
			w.sh("perl -pi -e 's/^9$/c/' f").ok()
			w.sh(merge).ok()
			w.equal(w.sh("grep '[a-c]' f | xargs; git status --porcelain").stdout, "b c\n M f\n?? kept\n")
		})
	}
}

func TestARestoredSessionIsMergedAgain(t *testing.T) {
	w := mergeWorld(t)
	w.worksApart("a", "perl -pi -e 's/^1$/a/' f; echo d >draft")
	w.sh("perclst merge a && perl -pi -e 's/^9$/c/' f && git add . && git commit -qm a && perclst restore a").ok()
	w.agentRuns("perl -pi -e 's/^a$/b/' f; rm draft", "resume", "a")
	w.perclst("merge", "a").ok()
	w.equal(w.sh("grep '[a-c]' f | xargs; git status --porcelain").stdout, "b c\n D draft\n M f\n")
}

func TestAnAgentRebasesOntoTheUsersCommits(t *testing.T) {
	for _, merge := range []string{"perclst merge a", "perclst merge --update a && perclst merge a"} {
		t.Run(merge, func(t *testing.T) {
			w := mergeWorld(t)
			w.worksApart("a", "echo n >new; git add new; git commit -qm new")
			w.sh("perl -pi -e 's/^1$/user/' f; echo u >mine; echo o >old; git add .; git commit -qm u").ok()
			w.sh("git branch trunk; echo later >mine").ok()
			w.agentRuns("git rebase -q trunk; perl -pi -e 's/^user$/both/' f; rm old", "resume", "a")
			w.equal(w.changedBy("a"), "f new old")
			w.sh(merge).ok()
			w.equal(w.sh("head -1 f; cat mine new; ls old").stdout, "both\nlater\nn\n")
			w.perclst("gc").ok()
			w.equal(w.changedBy("a"), "f new old")
		})
	}
}
