package e2e

import (
	"strings"
	"testing"

	"perclst/test/model"
)

func TestCoreClaudeResumesARedactedSession(t *testing.T) {
	w := newWorld(t)
	w.busySession()
	unknown, hash := strings.Repeat("q7Zx", 8), strings.Repeat("3fa9c", 8)
	w.write("settings", "DB_PASS=swordfish\nCookie: sid=oatmeal\n"+unknown+"\ncommit "+hash+"\n")
	w.model.On("LEAK", model.Step{Thinking: "it is " + unknown, Calls: bash("cat settings").Calls}, say("saw "+unknown))
	w.ask("s", "LEAK")

	rewritten, request := w.resumeRewritten(w.read(w.record("s").Get("transcript_path").Str), "redact")
	w.lacks(rewritten+request.Raw, "q7Zx", "swordfish", "oatmeal")
	w.contains(request.Raw, "saw [REDACTED]", "DB_PASS=[REDACTED]", "commit "+hash, "ANSWER-ONE", "THOUGHT", pixel)
}
