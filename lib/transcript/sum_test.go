package transcript

import (
	"strings"
	"testing"

	"perclst/lib/jsonline"
)

func sum(t *testing.T, contents ...string) *Stats {
	t.Helper()
	var sessions []*Counts
	for _, content := range contents {
		f, _ := open(t, content)
		counts, err := f.Count()
		must(t, err)
		sessions = append(sessions, counts)
	}
	return Sum(sessions)
}

func figures(s *Stats) []any {
	return []any{s.Turns, s.Tokens.Totals, s.Tools, s.ErrorsByTool, s.Unfinished}
}

func TestAForkAddsNothingToItsParent(t *testing.T) {
	content, _ := generated(t, 5, 200<<10)
	want, end := figures(stats(t, content)), 0
	for line := range strings.Lines(content) { // in mid-reply too, and between a call and its result
		end += len(line)
		if end%5 == 0 {
			equal(t, figures(sum(t, content[:end], content)), want)
			equal(t, figures(sum(t, content, content[:end], content[end:])), want)
		}
	}
	equal(t, sum(t).Turns.Total, 0)
}

func TestARepeatedRecordCountsForNothing(t *testing.T) {
	first := user("a", "", "first") + assistant("b", "a", "") + user("c", "b", "second")
	again := assistant("b", "a", `{"type":"tool_use","id":"t","name":"Bash"}`)
	again = strings.Replace(again, `"output_tokens":5`, `"output_tokens":9`, 1)
	equal(t, figures(stats(t, first+again)), figures(stats(t, first)))
	const pin = `{"type":"last-prompt","leafUuid":"b","explicit":true}` + "\n"
	equal(t, prompts(t, first+pin+user("c", "b", "second")), []string{"first"})
}

func TestFiguresThatJSONCannotHoldAreUnknown(t *testing.T) {
	for _, line := range []string{
		`{"type":"cost-state","totalCostUSD":1e308}`, `{"type":"cost-state","totalCostUSD":-1e999}`,
		`{"type":"user","timestamp":"0000-01-01T00:00:00+09:00"}`,
		`{"type":"user","timestamp":"9999-12-31T23:59:59-09:00"}`,
	} {
		s := sum(t, line, line)
		_, err := jsonline.Marshal(s)
		must(t, err)
		equal(t, s.CostUSD, nil)
		equal(t, s.EndedAt.IsZero(), true)
	}
}
