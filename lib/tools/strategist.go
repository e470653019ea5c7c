package tools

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
	"perclst/lib/text"
	"perclst/lib/tscode"
)

type strategyInput struct {
	Target string `json:"target_file_path" jsonschema:"the source file to plan tests for"`
	Test   string `json:"test_file_path,omitempty" jsonschema:"its test file, if that is not where the project usually puts one"`
}

type strategyOutput struct {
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

func (s *Server) strategize(_ context.Context, in strategyInput) (*strategyOutput, error) {
	source, err := s.read(in.Target, tscode.MaxSize)
	if err != nil {
		return nil, err
	}
	target, _ := s.resolve(in.Target) // read has checked it
	functions, err := tscode.Functions(s.show(target), source)
	if err != nil {
		return nil, err
	}
	packageDir, _ := s.nearest(filepath.Dir(target), "package.json")
	packageDir = cmp.Or(packageDir, s.root)
	if in.Test == "" {
		relative, _ := disk.Within(packageDir, target)
		in.Test = filepath.Join(packageDir, tscode.TestPath(os.DirFS(packageDir), relative))
	}
	test, err := s.resolve(in.Test)
	if err != nil {
		return nil, err
	}
	out := &strategyOutput{Target: s.show(target), ExpectedTest: s.show(test), Strategies: []strategy{}}
	var titles []string
	if source, err = s.read(test, tscode.MaxSize); err == nil {
		out.TestFile, out.TestExists = &out.ExpectedTest, true
		titles, err = tscode.TestTitles(out.ExpectedTest, source)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	framework, byWord := s.framework(packageDir), map[string]*string{}
	for i, title := range slices.Backward(titles) {
		for word := range strings.FieldsFuncSeq(title, func(r rune) bool {
			return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '$'
		}) {
			byWord[word] = &titles[i]
		}
	}
	untested, cases := 0, 0
	for _, f := range functions {
		plan := strategy{f.Name, text.OrNull(f.Class), f.Complexity, f.Complexity, byWord[f.Name], f.Modules, framework}
		if out.Strategies = append(out.Strategies, plan); plan.ExistingTest == nil {
			untested, cases = untested+1, cases+plan.Cases
		}
	}
	switch {
	case functions == nil:
		out.Recommendation = "The file has no function to test."
	case untested == 0:
		out.Recommendation = "A test names every function. Check that each has as many cases as its complexity."
	default:
		out.Recommendation = fmt.Sprintf("No test names %d of %s. Add about %s to %s, starting with the most complex.",
			untested, text.Count(len(functions), "function"), text.Count(cases, "case"), out.ExpectedTest)
	}
	return out, nil
}

func (s *Server) framework(packageDir string) string {
	for _, dir := range []string{packageDir, s.root} {
		m, _ := s.manifestIn(dir) // a broken one names none
		for _, name := range []string{"vitest", "jest", "mocha", "ava", "jasmine"} {
			if m.DevDependencies[name] != "" || m.Dependencies[name] != "" || slices.Contains(strings.Fields(m.Scripts["test"]), name) {
				return name
			}
		}
		if strings.Contains(m.Scripts["test"], "--test") {
			return "node:test"
		}
	}
	return "vitest"
}
