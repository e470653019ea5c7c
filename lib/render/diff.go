package render

import (
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"perclst/lib/git"
	"perclst/lib/proc"
	"perclst/lib/text"
)

// DiffView shows diffs with the colours and the pager that git has in a folder. Git's own colouring is not used,
// because the escape sequences in a file could not be told from git's.
type DiffView struct {
	terminal bool
	colours  git.DiffColours
	pager    string
}

// DiffView returns the view for dir. Unless the style is a terminal's, it leaves every byte as it is.
func (s Style) DiffView(dir string) DiffView {
	if !s.Terminal {
		return DiffView{}
	}
	repo := git.Repo{Dir: dir}
	view := DiffView{terminal: true, pager: repo.Pager()}
	if s.colour {
		view.colours = repo.DiffColours()
	}
	return view
}

func coloured(sequence, s string) string {
	if sequence == "" || s == "" {
		return s
	}
	return sequence + s + "\x1b[m"
}

// Patch draws a patch.
func (v DiffView) Patch(patch string) string {
	if !v.terminal {
		return patch
	}
	lines := strings.Split(text.Safe(patch), "\n")
	inHunk := false
	for i, line := range lines {
		if strings.HasPrefix(line, "diff ") {
			inHunk = false
		}
		switch {
		case strings.HasPrefix(line, "@@ "):
			inHunk = true
			numbers, function, _ := strings.Cut(line, " @@")
			lines[i] = coloured(v.colours.Hunk, numbers+" @@") + function
		case !inHunk:
			lines[i] = coloured(v.colours.Meta, line)
		case strings.HasPrefix(line, "+"):
			lines[i] = coloured(v.colours.New, line)
		case strings.HasPrefix(line, "-"):
			lines[i] = coloured(v.colours.Old, line)
		}
	}
	return strings.Join(lines, "\n")
}

// Chart draws the output of git diff --stat.
func (v DiffView) Chart(chart string) string {
	if !v.terminal {
		return chart
	}
	bars := regexp.MustCompile(`(?m) \+*-*$`)
	return bars.ReplaceAllStringFunc(text.Safe(chart), func(bar string) string {
		added := strings.TrimRight(bar[1:], "-")
		return " " + coloured(v.colours.New, added) + coloured(v.colours.Old, bar[1+len(added):])
	})
}

// Names draws one path on each line. As in git, one that would break its line is quoted.
func (v DiffView) Names(paths []string) string {
	var listing strings.Builder
	for _, path := range paths {
		if strings.ContainsAny(path, "\n\t\"\\") || strings.ContainsFunc(path, text.Live) {
			path = fmt.Sprintf("%q", path)
		}
		listing.WriteString(path + "\n")
	}
	if v.terminal {
		return text.Safe(listing.String())
	}
	return listing.String()
}

// Show prints what was drawn, through the pager if there is one.
func (v DiffView) Show(drawn string) error {
	if v.pager == "" || drawn == "" {
		_, err := os.Stdout.WriteString(drawn)
		return err
	}
	child, err := page(v.pager, drawn)
	if err != nil {
		return err
	}
	const notFound = 127
	if child.Status.ExitStatus() == notFound { // the shell has said so
		_, err := os.Stdout.WriteString(drawn)
		return err
	}
	if child.Err != nil && !child.Status.Signaled() {
		return fmt.Errorf("the pager %q failed: %w", v.pager, child.Err)
	}
	return nil
}

// page returns the pager once it has ended.
func page(pager, drawn string) (*proc.Child, error) {
	input, output, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command := proc.Command{
		Path: "/bin/sh", Args: []string{"-c", pager}, Foreground: true,
		Stdin: input, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	for name, value := range map[string]string{"LESS": "FRX", "LV": "-c"} { // as git sets them
		if _, set := os.LookupEnv(name); !set {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	interrupts := make(chan os.Signal, 1) // Ctrl-C is the pager's, which must not lose the terminal to the shell
	signal.Notify(interrupts, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(interrupts)
	child, err := command.Start()
	input.Close()
	if err != nil {
		return nil, err
	}
	_, _ = output.WriteString(drawn) // the reader may quit before the end
	output.Close()
	<-child.Done
	return child, nil
}
