package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/proc"
	"perclst/lib/render"
	"perclst/lib/text"
)

const prefix = "perclst-"

func dispatch(argv []string, log *fault.Log) error {
	log.Plain = render.IsTerminal(os.Stderr)
	if err := exportPlaces(); err != nil {
		return err
	}
	args, forced := argv[1:], false
	if name, linked := strings.CutPrefix(filepath.Base(argv[0]), prefix); linked {
		if c, ok := builtin(name); ok {
			return c.execute(args, log)
		}
	}
	if len(args) > 0 && args[0] == "--builtin" {
		args, forced = args[1:], true
	}
	name := "help"
	if len(args) > 0 {
		name, args = args[0], args[1:]
	}
	switch name {
	case "-h", "--help":
		name = "help"
	case "-V", "--version":
		name = "version"
	}
	if strings.HasPrefix(name, "-") {
		return fault.Errorf(fault.Usage, "flags go after the command, and %s came before it", name).WithHint("see: perclst help")
	}
	if path := extension(name); path != "" && !forced {
		return fmt.Errorf("run %s: %w", path, syscall.Exec(path, append([]string{path}, args...), os.Environ()))
	}
	if c, ok := builtin(name); ok {
		return c.execute(args, log)
	}
	return unknownCommand(name)
}

func unknownCommand(name string) error {
	names := slices.Sorted(maps.Keys(extensions()))
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return fault.Errorf(fault.UnknownCommand, "%q is not a perclst command", name).
		WithHint(strings.TrimSpace(text.Suggest(name, names) + " see: perclst help"))
}

// exportPlaces lets every child reach the same plumbing and store. The folder
// goes last on PATH, so that it changes no program that the user would get.
func exportPlaces() error {
	home, err := home.Find()
	if err != nil {
		return err
	}
	dir, path := proc.ExecPath(), filepath.SplitList(os.Getenv("PATH"))
	if !slices.Contains(path, dir) {
		path = append(path, dir)
	}
	for name, value := range map[string]string{"PERCLST_HOME": string(home), "PERCLST_EXEC_PATH": dir, "PATH": strings.Join(path, ":")} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

// extension returns the program on PATH that serves name, or "" if there is none but this one.
func extension(name string) string {
	path, err := exec.LookPath(prefix + name)
	if err != nil || strings.Contains(name, "/") || disk.SameFile(path, proc.Self()) {
		return ""
	}
	return path
}

// extensions maps the name of each perclst-NAME on PATH to its program.
func extensions() map[string]string {
	found, judged := map[string]string{}, map[string]bool{}
	self, _ := os.Stat(proc.Self()) // nil is the same as no file
	var listed []os.FileInfo
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		info, err := os.Stat(dir)
		if err != nil || !info.IsDir() || slices.ContainsFunc(listed, func(other os.FileInfo) bool { return os.SameFile(info, other) }) { // /bin is often /usr/bin
			continue
		}
		listed = append(listed, info)
		files, _ := disk.Names(dir) // what cannot be listed is not shown
		for _, file := range files {
			name, ok := strings.CutPrefix(file, prefix)
			if !ok || judged[name] {
				continue
			}
			if program, err := os.Stat(filepath.Join(dir, file)); err == nil && os.SameFile(program, self) { // a built-in's link
				judged[name] = true
			} else if path := extension(name); path != "" {
				found[name], judged[name] = path, true
			}
		}
	}
	return found
}
