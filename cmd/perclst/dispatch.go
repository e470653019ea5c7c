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
	args := argv[1:]
	if name, linked := strings.CutPrefix(filepath.Base(argv[0]), prefix); linked {
		if c, ok := builtin(name); ok {
			return c.execute(args, log)
		}
	}
	forced := len(args) > 0 && args[0] == "--builtin"
	if forced {
		args = args[1:]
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
		return fault.Errorf(fault.Usage, "flags go after the command, and %s came before it", name).
			WithHint("see: perclst help")
	}
	if path := extension(name); path != "" && !forced {
		return becomeExtension(path, args)
	}
	if c, ok := builtin(name); ok {
		return c.execute(args, log)
	}
	return unknownCommand(name)
}

// becomeExtension replaces this process, so that the extension has its streams, signals and exit code.
func becomeExtension(path string, args []string) error {
	if _, err := home.Find(); err != nil { // extensions are promised PERCLST_HOME
		return err
	}
	err := syscall.Exec(path, append([]string{path}, args...), os.Environ())
	return fmt.Errorf("run %s: %w", path, err)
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
	dir := proc.ExecPath()
	path := filepath.SplitList(os.Getenv("PATH"))
	if !slices.Contains(path, dir) {
		path = append(path, dir)
	}
	places := map[string]string{"PERCLST_EXEC_PATH": dir, "PATH": strings.Join(path, ":")}
	if found, err := home.Find(); err == nil { // otherwise the commands that need a home say so
		places["PERCLST_HOME"] = string(found)
	}
	for name, value := range places {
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
	found := map[string]string{}
	builtinLinks := map[string]bool{} // they hide a program of the same name later on PATH
	for _, dir := range pathFolders() {
		files, _ := disk.Names(dir) // what cannot be listed is not shown
		for _, file := range files {
			name, ok := strings.CutPrefix(file, prefix)
			if !ok || found[name] != "" || builtinLinks[name] {
				continue
			}
			if disk.SameFile(filepath.Join(dir, file), proc.Self()) {
				builtinLinks[name] = true
			} else if path := extension(name); path != "" {
				found[name] = path
			}
		}
	}
	return found
}

// pathFolders lists each folder on PATH once, although /bin is often /usr/bin.
func pathFolders() []string {
	var folders []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !slices.ContainsFunc(folders, func(other string) bool { return disk.SameFile(dir, other) }) {
			folders = append(folders, dir)
		}
	}
	return folders
}
