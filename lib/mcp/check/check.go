// Package check is the MCP tool that runs a project's lint, typecheck, build and test commands.
package check

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"perclst/lib/config"
	"perclst/lib/fault"
	"perclst/lib/mcp/project"
	"perclst/lib/proc"
	"perclst/lib/text"
)

// Bounds on one stage.
const (
	stageTime = 10 * time.Minute
	maxLines  = 30
	maxLine   = 200
	tailLines = 30
)

// Input names the package to check.
type Input struct {
	Root string `json:"project_root,omitempty" jsonschema:"the folder of the package to check; by default the current one"` //nolint:lll // a tag cannot be wrapped
}

// Output is how each stage went. It is OK only if a stage ran and none failed.
type Output struct {
	OK        bool   `json:"ok"`
	Lint      stage  `json:"lint"`
	Typecheck stage  `json:"typecheck"`
	Build     stage  `json:"build"`
	Test      stage  `json:"test"`
	Note      string `json:"note,omitempty"`
}

type stage struct {
	Status   string   `json:"status"` // passed, failed or skipped
	Skipped  bool     `json:"skipped"`
	Command  string   `json:"command,omitempty"`
	ExitCode *int     `json:"exit_code"`
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
	Omitted  int      `json:"lines_omitted,omitempty"`
	Tail     string   `json:"output_tail,omitempty"`
}

// Run is the tool ts_checker. A stage's command comes from perclst's config, or else from package.json.
func Run(ctx context.Context, p project.Project, in Input) (*Output, error) {
	dir, err := p.Resolve(cmp.Or(in.Root, "."))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", in.Root)
	}
	var notes strings.Builder
	c, err := config.Load(p.ConfigDir, &fault.Log{Out: &notes, Plain: true})
	if err != nil {
		return nil, err
	}
	packageDir, _ := p.Nearest(dir, "package.json")
	m, err := p.ManifestIn(cmp.Or(packageDir, dir))
	if err != nil {
		return nil, err
	}
	// Inside a run, what a check leaves running is that run's to end or to keep.
	owner := proc.NewOwner(proc.InsideRun())
	defer owner.End()
	shell := proc.Command{Path: "/bin/sh", Owner: owner, Env: []string{"CI=true", "NO_COLOR=1"}} // no watch mode
	if p.Policy != nil {
		shell.Sandbox = p.Policy.ForProcess()
	}
	out := new(Output)
	ran, failed := false, false
	for _, plan := range []struct {
		result     *stage
		configured string
		scripts    []string
	}{
		{&out.Lint, c.Checks.Lint, []string{"lint"}},
		{&out.Typecheck, c.Checks.Typecheck, []string{"typecheck", "type-check", "check-types", "tsc"}},
		{&out.Build, c.Checks.Build, []string{"build"}},
		{&out.Test, c.Checks.Test, []string{"test", "test:unit"}},
	} {
		*plan.result = stage{Status: "skipped", Skipped: true, Errors: []string{}, Warnings: []string{}}
		script := firstScript(m, plan.scripts)
		switch {
		case plan.configured != "":
			err = plan.result.run(ctx, shell, p.Root, plan.configured)
		case script != "":
			err = plan.result.run(ctx, shell, packageDir, packageManager(p, packageDir, m)+" run "+script)
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		ran = true
		failed = failed || plan.result.Status == "failed"
	}
	if !ran {
		notes.WriteString("Nothing was checked: there are no such scripts in package.json, " +
			`and no "checks" in perclst's config.`)
	}
	out.OK = ran && !failed
	out.Note = strings.TrimSpace(notes.String())
	return out, nil
}

// firstScript returns the first of these names that the package has a script for, or "".
func firstScript(m project.Manifest, names []string) string {
	for _, name := range names {
		// npm init writes a test script that only says that there is none.
		if script := m.Scripts[name]; script != "" && !strings.Contains(script, "no test specified") {
			return name
		}
	}
	return ""
}

func packageManager(p project.Project, dir string, m project.Manifest) string {
	declared, _, _ := strings.Cut(m.PackageManager, "@")
	if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared) {
		return declared
	}
	_, lockfile := p.Nearest(dir, "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json")
	switch lockfile {
	case "pnpm-lock.yaml":
		return "pnpm"
	case "yarn.lock":
		return "yarn"
	case "bun.lock", "bun.lockb":
		return "bun"
	}
	return "npm"
}

func (st *stage) run(ctx context.Context, shell proc.Command, dir, command string) error {
	ctx, cancel := context.WithTimeout(ctx, stageTime)
	defer cancel()
	shell.Args = []string{"-c", "exec 2>&1\n" + command}
	shell.Dir = dir
	child, err := shell.Start()
	if err != nil {
		return err
	}
	defer child.Output.Close()
	defer context.AfterFunc(ctx, child.Terminate)()
	tail := st.sift(child.Output)
	<-child.Done
	if errors.Is(child.Err, proc.ErrNoSandbox) {
		return child.Err
	}
	st.Skipped = false
	st.Command = command
	st.ExitCode = new(child.Status.ExitStatus())
	if child.Err == nil && ctx.Err() == nil {
		st.Status = "passed"
		st.Errors = []string{} // in a stage that passed, the word is in a test's name
		return nil
	}
	st.Status = "failed"
	st.Tail = strings.Join(tail, "\n")
	if ctx.Err() != nil {
		st.Errors = append(st.Errors, fmt.Sprintf("stopped: cancelled, or still running after %v", stageTime))
	} else if len(st.Errors) == 0 {
		st.Errors = slices.Concat(tail[max(0, len(tail)-5):], []string{child.Err.Error()})
	}
	return nil
}

// sift keeps the first errors and warnings of any amount of output, and returns its last lines.
func (st *stage) sift(output io.Reader) (tail []string) {
	reader := bufio.NewReaderSize(output, 4096)
	inLongLine := false
	for {
		part, more, err := reader.ReadLine()
		if err != nil {
			return tail
		}
		isLineStart := !inLongLine
		inLongLine = more
		if !isLineStart || len(part) == 0 {
			continue
		}
		line := text.Head(strings.TrimSpace(text.WithoutColour(string(part))), maxLine)
		tail = append(tail[max(0, len(tail)+1-tailLines):], line)
		switch {
		case strings.HasPrefix(line, "> "): // the package manager repeating the script
		case isError(line):
			st.keep(&st.Errors, line)
		case strings.Contains(strings.ToLower(line), "warn"):
			st.keep(&st.Warnings, line)
		}
	}
}

func isError(line string) bool {
	if strings.Contains(line, "FAIL") || strings.HasPrefix(line, "not ok") {
		return true
	}
	lower := strings.ToLower(line)
	return strings.Contains(lower, "error") && !strings.Contains(lower, "(0 errors")
}

// keep adds a line to a list, or counts it as omitted if the list is full.
func (st *stage) keep(list *[]string, line string) {
	if len(*list) == maxLines {
		st.Omitted++
		return
	}
	*list = append(*list, line)
}
