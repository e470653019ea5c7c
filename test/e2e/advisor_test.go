package e2e

import (
	"encoding/json"
	"testing"

	"perclst/test/model"
)

func TestAnAdvisorsTokensCountUnderItsModel(t *testing.T) {
	w := newWorld(t)
	usage := json.RawMessage(`{"input_tokens":3,"output_tokens":50,"cache_read_input_tokens":8000,"iterations":[` +
		`{"type":"message","input_tokens":1,"output_tokens":20,"cache_read_input_tokens":3000},` +
		`{"type":"advisor_message","model":"the-advisor","input_tokens":6000,"output_tokens":700},` +
		`{"type":"message","input_tokens":2,"output_tokens":30,"cache_read_input_tokens":5000}]}`)
	w.model.On("ADVISE", model.Step{Thinking: "hm", Text: "done", Usage: usage})
	w.perclst("start", "ADVISE", "-n", "s").ok()
	w.perclst("rewind", "s", "0", "--name", "copy").ok()

	const figures = `[.tokens.input_total, .tokens.output_total, .tokens.context_window, .turns_breakdown.api_calls,
		.models["the-advisor"].tokens.output_total, ([.models[].tokens.output_total] | add)]`
	const want = "[6003,750,5002,1,700,750]"
	path := w.record("s").Get("transcript_path").Str
	w.equal(w.feed("", "perclst-transcript", "stats", path, "--jq", figures).ok().line(), want)
	w.equal(w.perclst("analyze", "s", "--jq", figures).ok().line(), want)
	w.equal(w.perclst("summarize", "--jq", ".total | "+figures).ok().line(), want)
	w.equal(w.feed("", "perclst-transcript", "turns", path, "--jq", ".usage.output_tokens").ok().line(), "750")
	w.equal(w.perclst("analyze", "s", "--jq", ".context_by_turn[0].context_tokens").ok().line(), "5002")
	w.contains(w.perclst("analyze", "s").ok().stdout, "the-advisor", "5,002")
}
