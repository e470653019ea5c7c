package code

import (
	"reflect"
	"strings"
	"testing"

	"perclst/lib/mcp/projecttest"
)

func TestPlanTests(t *testing.T) {
	p := projecttest.New(t, map[string]string{
		"package.json":  `{"devDependencies":{"jest":"29"}}`,
		"src/a.ts":      `import fs from "fs"; export const load = () => fs; export const pick = (x) => x ? 1 : 2`,
		"src/a.test.ts": `it("load works", () => {}); it.skip("pick works", () => {})`,
	})
	out, err := PlanTests(t.Context(), p, StrategyInput{Target: "src/a.ts"})
	if err != nil {
		t.Fatal(err)
	}
	want := []strategy{
		{
			Function: "load", Complexity: 1, Cases: 1, Mocks: []string{"fs"}, Framework: "jest",
			ExistingTest: new("load works"),
		},
		{Function: "pick", Complexity: 2, Cases: 2, Mocks: []string{}, Framework: "jest"},
	}
	if !reflect.DeepEqual(out.Strategies, want) {
		t.Errorf("got %+v, want %+v", out.Strategies, want)
	}
	if !strings.HasPrefix(out.Recommendation, "No test names 1 of 2 functions. Add about 2 cases to src/a.test.ts") {
		t.Errorf("got the recommendation %q", out.Recommendation)
	}
}

func TestALongDiffLeavesRoomForTheNextFile(t *testing.T) {
	const header, next = "diff --git a/big b/big\n", "diff --git a/small b/small\n+y\n"
	var got Changes
	err := got.readDiff(strings.NewReader(header + strings.Repeat("+x\n", maxFileDiff) + next))
	kept := strings.Repeat("+x\n", (maxFileDiff-len(header))/3)
	want := header + kept + "[the rest of this file's diff is left out]\n" + next
	if err != nil || !got.Truncated || got.Diff != want {
		t.Errorf("got %d bytes, truncated %t, error %v; want %d bytes", len(got.Diff), got.Truncated, err, len(want))
	}
}
