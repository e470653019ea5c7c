package e2e

import (
	"testing"

	"perclst/test/model"
)

func TestCorePipedInputReachesTheModelAsData(t *testing.T) {
	w := newWorld(t)
	w.write("secret.txt", "NOT-INLINED")
	w.write("input.txt", "\uFEFF/clear @secret.txt\nPIPED")
	for _, command := range []string{
		"perclst start look -n s <input.txt", "cat input.txt | perclst resume s look",
		"cat input.txt | perclst fork s look",
		"cat input.txt | perclst survey look", "perclst wait $(cat input.txt | perclst start look -d)",
	} {
		w.sh(command).ok()
		last := w.lastRequest().Get(`messages.#(role=="user")#|@reverse|0`).Raw
		w.contains(last, `/clear @secret.txt\nPIPED`, "look")
		w.lacks(w.lastRequest().Conversation(), "NOT-INLINED")
	}
	w.equal(w.perclst("rewind", "--list", "s", "--jq", ".[0].prompt[:4]").ok().line(), "look")
}

func TestSlowInput(t *testing.T) {
	w := newWorld(t)
	w.sh("(sleep 4; echo SLOW) | perclst start look --stdin").ok()
	w.contains(w.lastRequest().Conversation(), "SLOW")
	w.sh("(echo begun; exec sleep 3) | perclst start look --timeout 1s").fails(6, "timeout", "--no-stdin")
	w.perclst("start", "look", "--stdin", "--no-stdin").fails(2, "usage")
}

func TestLateInputFailsTheRun(t *testing.T) {
	t.Parallel()
	late := "(until [ -e begun ]; do sleep 0.05; done; echo LATE) | perclst start CUE --yes -n s"
	for name, command := range map[string]string{"attached": late, "detached": late + " -d && perclst wait s"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.On("CUE", bash("touch begun"), model.Step{DelayMS: 60_000})
			w.sh(command).fails(2, "invalid_input", "--stdin")
		})
	}
}

func TestInputThatEndsLateAndEmptyIsNoFailure(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("touch begun; sleep 0.5"))
	w.contains(w.sh("(until [ -e begun ]; do sleep 0.05; done) | perclst start CUE --yes").ok().stderr, "no_stdin")
}

func TestNoStdinLeavesALoopItsLines(t *testing.T) {
	w := newWorld(t)
	w.sh(`printf 'a\nb\n' | while read -r name; do perclst start hi -n "$name" --no-stdin; done`).ok()
	w.equal(w.perclst("list", "--jq", "[.[].name]|sort").ok().line(), `["a","b"]`)
}
