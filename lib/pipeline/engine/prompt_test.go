package engine

import (
	"perclst/lib/pipeline/spec"
	"strings"
	"testing"
)

func TestValuesStayData(t *testing.T) {
	for _, c := range []struct{ template, value, prompt string }{
		{"Fix ${{vars.x}} of me@host", "a bug by you@host", "Fix a bug by you@host of me@host"},
		{"See @notes.md: ${{ vars.x }}", "look at @secret", "See @notes.md: ${{ vars.x }}"},
		{"${{ vars.x }}", "/clear", "${{ vars.x }}"},
		{
			"${{ github.sha }} $${{ vars.x }} ${{ vars.x }}", "${{ vars.x }}",
			"${{ github.sha }} ${{ vars.x }} ${{ vars.x }}",
		},
	} {
		prompt, data, err := compose(c.template, func(spec.Piece) (string, error) { return c.value, nil }, "")
		if err != nil || prompt != c.prompt || !strings.Contains(prompt+data, c.value) {
			t.Errorf("%q gives %q after %q", c.template, prompt, data)
		}
	}
}
