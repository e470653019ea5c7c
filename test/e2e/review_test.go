package e2e

import (
	"os"
	"strings"
	"testing"
)

const fileReview = "type: agent, name: a, task: WORK\n" +
	`type: agent, task: "REVIEW\nng_output_path: ng.txt", rejected: {to: a, max_retries: 0}`

func TestReviewerThatSaysNothingHasNotApproved(t *testing.T) {
	w := newWorld(t)
	w.model.On("REVIEW", say(" "), say(" "), say(" "))
	w.model.On("visible", say(" "), say(" "))
	w.pipeline(fileReview).fails(1, "agent_failed", "no verdict", "empty")
	w.contains(w.lastRequest().Conversation(), "ng_output_path: "+w.path("ng.txt"))
}

func TestPipelineResultHasDenialsAndWholeFeedback(t *testing.T) {
	w := newWorld(t)
	feedback := strings.Repeat("This must change.\n", 50) + "THE END"
	w.model.On("WORK", bash("touch forbidden"))
	w.model.On("REVIEW", calls(writeCall(w.path("ng.txt"), feedback)))
	result := w.pipeline(fileReview, "--on-permission=deny").exits(1).events().Get("@reverse.0")
	w.equal(result.Get("permission_denials.#.tool_input.command").Raw, `["touch forbidden"]`)
	w.equal(result.Get("tasks.0.permission_denials.#").Raw, "1")
	w.equal(result.Get("tasks.1.review").Str, feedback)

	w.must(os.Remove(w.path("ng.txt")))
	plain := w.perclst("run", "p.yaml", "--fresh", "--on-permission=deny").exits(1)
	w.contains(plain.stdout, "[1] denied: Bash(touch forbidden)", "[2] THE END")
}

func TestExampleNeedsItsTestCommand(t *testing.T) {
	w := newWorld(t)
	w.perclst("run", example("until-tests-pass"), "--var", "goal=g", "--var", "tset=false").
		fails(2, "invalid_pipeline", "--var test=VALUE")
	w.equal(len(w.model.Requests()), 0)
}
