package e2e

import (
	"math"
	"testing"
)

// holdUntil is a tool call that lasts until the test makes this file.
func holdUntil(file string) string { return "until test -e " + file + "; do sleep 0.05; done" }

func TestCostIsLiveAndOfThisRunOnly(t *testing.T) {
	w := newWorld(t)
	w.model.On("HOLD", bash(holdUntil("go")))
	for _, command := range []string{"start HOLD -n s", "resume s HOLD"} {
		screen := w.terminal("perclst " + command + " --yes")
		screen.expect(" · $0.")
		costs := w.perclst("logs", "s", "--format", "json").events().Get(`#(type=="cost")#`).Array()
		w.write("go", "")
		screen.exits(0)
		w.sh("rm go").ok()
		total := w.perclst("wait", "s", "--jq", "..|.cost_usd?|numbers").json().Float()
		w.equal(len(costs), 1)
		w.equal(costs[0].Get("context_window_tokens").Int() > 0, true)
		if first := costs[0].Get("cost_usd").Float(); math.Abs(first-total/2) > total/4 {
			t.Errorf("%s: the first of two replies cost %v, and both %v", command, first, total)
		}
	}
}
