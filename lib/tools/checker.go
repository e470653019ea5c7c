package tools

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"perclst/lib/config"
	"perclst/lib/fault"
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

type checkInput struct {
	Root string `json:"project_root,omitempty" jsonschema:"the folder of the package to check; by default the current one"`
}

type checkOutput struct {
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

func (s *Server) check(ctx context.Context, in checkInput) (*checkOutput, error) {
	dir, err := s.resolve(cmp.Or(in.Root, "."))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", in.Root)
	}
	var notes strings.Builder
	c, err := config.Load(cmp.Or(s.ConfigDir, s.dir), &fault.Log{Out: &notes, Plain: true})
	if err != nil {
		return nil, err
	}
	packageDir, _ := s.nearest(dir, "package.json")
	m, err := s.manifestIn(cmp.Or(packageDir, dir))
	if err != nil {
		return nil, err
	}
	// Inside a run, what a check leaves running is that run's to end or to keep.
	owner := proc.NewOwner(proc.InsideRun())
	defer owner.End()
	out := new(checkOutput)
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
		// npm init writes a test script that only says that there is none.
		script := slices.IndexFunc(plan.scripts, func(name string) bool {
			return m.Scripts[name] != "" && !strings.Contains(m.Scripts[name], "no test specified")
		})
		switch *plan.result = (stage{Status: "skipped", Skipped: true, Errors: []string{}, Warnings: []string{}}); {
		case plan.configured != "":
			err = plan.result.run(ctx, owner, s.root, plan.configured)
		case script >= 0:
			err = plan.result.run(ctx, owner, packageDir, s.packageManager(packageDir, m)+" run "+plan.scripts[script])
		}
		if err != nil {
			return nil, err
		}
		ran, failed = ran || !plan.result.Skipped, failed || plan.result.Status == "failed"
	}
	if !ran {
		notes.WriteString(`Nothing was checked: there are no such scripts in package.json, and no "checks" in perclst's config.`)
	}
	out.OK, out.Note = ran && !failed, strings.TrimSpace(notes.String())
	return out, nil
}

func (s *Server) packageManager(dir string, m manifest) string {
	if name, _, _ := strings.Cut(m.PackageManager, "@"); slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name) {
		return name
	}
	_, lockfile := s.nearest(dir, "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json")
	if name := lockfile[:max(0, strings.IndexAny(lockfile, "-."))]; name != "" && name != "package" {
		return name
	}
	return "npm"
}

func (st *stage) run(ctx context.Context, owner *proc.Owner, dir, command string) error {
	ctx, cancel := context.WithTimeout(ctx, stageTime)
	defer cancel()
	child, err := proc.Command{
		Path: "/bin/sh", Args: []string{"-c", "exec 2>&1\n" + command}, Dir: dir, Owner: owner,
		Env: []string{"CI=true", "NO_COLOR=1"}, // no watch mode
	}.Start()
	if err != nil {
		return err
	}
	defer child.Output.Close()
	defer context.AfterFunc(ctx, child.Terminate)()
	tail := st.sift(child.Output)
	<-child.Done
	st.Status, st.Skipped, st.Command, st.ExitCode = "passed", false, command, new(child.Status.ExitStatus())
	if child.Err == nil && ctx.Err() == nil {
		st.Errors = []string{} // in a stage that passed, the word is in a test's name
		return nil
	}
	if st.Status, st.Tail = "failed", strings.Join(tail, "\n"); ctx.Err() != nil {
		st.Errors = append(st.Errors, fmt.Sprintf("stopped: cancelled, or still running after %v", stageTime))
	} else if len(st.Errors) == 0 {
		st.Errors = slices.Concat(tail[max(0, len(tail)-5):], []string{child.Err.Error()})
	}
	return nil
}

// sift keeps the first errors and warnings of any amount of output, and returns its last lines.
func (st *stage) sift(output io.Reader) (tail []string) {
	reader := bufio.NewReaderSize(output, 4096)
	for continued := false; ; {
		part, more, err := reader.ReadLine()
		if err != nil {
			return tail
		}
		skip := continued
		if continued = more; skip || len(part) == 0 {
			continue
		}
		line := text.Head(strings.TrimSpace(text.WithoutColour(string(part))), maxLine)
		tail = append(tail[max(0, len(tail)+1-tailLines):], line)
		var list *[]string
		switch lower := strings.ToLower(line); {
		case strings.HasPrefix(line, "> "): // the package manager repeating the script
		case strings.Contains(lower, "error") && !strings.Contains(lower, "(0 errors") || strings.Contains(line, "FAIL") || strings.HasPrefix(line, "not ok"):
			list = &st.Errors
		case strings.Contains(lower, "warn"):
			list = &st.Warnings
		}
		if list != nil && len(*list) < maxLines {
			*list = append(*list, line)
		} else if list != nil {
			st.Omitted++
		}
	}
}
