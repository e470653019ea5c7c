// Package code holds the MCP tools that read a project's source.
package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"perclst/lib/disk"
	"perclst/lib/mcp/project"
	"perclst/lib/text"
	"perclst/lib/tscode"
)

// StrategyInput names the file to plan tests for.
type StrategyInput struct {
	Target string `json:"target_file_path" jsonschema:"the source file to plan tests for"`
	Test   string `json:"test_file_path,omitempty" jsonschema:"its test file, if that is not where the project usually puts one"` //nolint:lll // a tag cannot be wrapped
}

// StrategyOutput is the plan for one file.
type StrategyOutput struct {
	Target         string     `json:"target_file_path"`
	TestFile       *string    `json:"corresponding_test_file"`
	TestExists     bool       `json:"test_file_exists"`
	ExpectedTest   string     `json:"expected_test_file_path"`
	Strategies     []strategy `json:"strategies"`
	Recommendation string     `json:"overall_recommendation"`
}

type strategy struct {
	Function     string   `json:"function_name"`
	Class        *string  `json:"class_name"`
	Complexity   int      `json:"complexity"`
	Cases        int      `json:"suggested_test_case_count"`
	ExistingTest *string  `json:"existing_test_function"`
	Mocks        []string `json:"suggested_mocks"`
	Framework    string   `json:"recommended_framework"`
}

// PlanTests is the tool ts_test_strategist.
func PlanTests(_ context.Context, p project.Project, in StrategyInput) (*StrategyOutput, error) {
	source, err := p.Read(in.Target, tscode.MaxSize)
	if err != nil {
		return nil, err
	}
	target, _ := p.Resolve(in.Target) // read has checked it
	functions, err := tscode.Functions(p.Show(target), source)
	if err != nil {
		return nil, err
	}
	packageDir, _ := p.Nearest(filepath.Dir(target), "package.json")
	packageDir = cmp.Or(packageDir, p.Root)
	if in.Test == "" {
		relative, _ := disk.Within(packageDir, target)
		in.Test = filepath.Join(packageDir, tscode.TestPath(os.DirFS(packageDir), relative))
	}
	test, err := p.Resolve(in.Test)
	if err != nil {
		return nil, err
	}
	out := &StrategyOutput{Target: p.Show(target), ExpectedTest: p.Show(test), Strategies: []strategy{}}
	var titles []string
	testSource, err := p.Read(test, tscode.MaxSize)
	if err == nil {
		out.TestFile = &out.ExpectedTest
		out.TestExists = true
		titles, err = tscode.TestTitles(out.ExpectedTest, testSource)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	framework := frameworkOf(p, packageDir)
	titleWith := titlesByWord(titles)
	for _, f := range functions {
		out.Strategies = append(out.Strategies, strategy{
			Function: f.Name, Class: text.OrNull(f.Class), Complexity: f.Complexity, Cases: f.Complexity,
			ExistingTest: titleWith[f.Name], Mocks: f.Modules, Framework: framework,
		})
	}
	out.Recommendation = recommendation(out.Strategies, out.ExpectedTest)
	return out, nil
}

// titlesByWord maps each word that could be a function's name to the first title that has it.
func titlesByWord(titles []string) map[string]*string {
	endsName := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '$'
	}
	byWord := map[string]*string{}
	for i, title := range slices.Backward(titles) {
		for word := range strings.FieldsFuncSeq(title, endsName) {
			byWord[word] = &titles[i]
		}
	}
	return byWord
}

func recommendation(plans []strategy, testFile string) string {
	if len(plans) == 0 {
		return "The file has no function to test."
	}
	untested, cases := 0, 0
	for _, plan := range plans {
		if plan.ExistingTest == nil {
			untested++
			cases += plan.Cases
		}
	}
	if untested == 0 {
		return "A test names every function. Check that each has as many cases as its complexity."
	}
	return fmt.Sprintf("No test names %d of %s. Add about %s to %s, starting with the most complex.",
		untested, text.Count(len(plans), "function"), text.Count(cases, "case"), testFile)
}

func frameworkOf(p project.Project, packageDir string) string {
	for _, dir := range []string{packageDir, p.Root} {
		m, _ := p.ManifestIn(dir) // a broken one names none
		for _, name := range []string{"vitest", "jest", "mocha", "ava", "jasmine"} {
			installed := m.DevDependencies[name] != "" || m.Dependencies[name] != ""
			if installed || slices.Contains(strings.Fields(m.Scripts["test"]), name) {
				return name
			}
		}
		if strings.Contains(m.Scripts["test"], "--test") {
			return "node:test"
		}
	}
	return "vitest"
}
