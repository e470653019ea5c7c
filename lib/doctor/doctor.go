// Package doctor checks that all which a run needs is in place.
package doctor

import (
	"errors"
	"fmt"
	"os"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/run"
	"perclst/lib/session"
	"perclst/lib/text"
)

// Check is one thing that was looked at. Its Detail is what was found, or why it failed.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Report is all the checks, and the first failure among them.
type Report struct {
	Checks  []Check
	Failure error
	Config  *config.Config // nil if it could not be loaded
}

// Examine checks the config, the store, claude and the named binaries. A failed check does not stop the others.
func Examine(plumbing []string, log *fault.Log) *Report {
	report := new(Report)
	env, err := run.OpenEnv(log)
	if err != nil {
		report.add("config", "", err)
		report.checkClaude("", false)
	} else {
		c := env.Config
		report.Config = c
		report.add("config", fmt.Sprintf("%s (project %s, trusted: %t)", c.UserFile(), c.Checkout, c.Trusted), nil)
		report.checkStore(env.Store)
		report.checkClaude(c.ClaudeCommand, env.WouldAdmit(env.Dir))
		report.checkSandbox(c)
	}
	for _, name := range plumbing {
		path, err := proc.Plumbing(name)
		report.add(name, path, err)
	}
	return report
}

func (r *Report) add(name, found string, err error) {
	if err == nil {
		r.Checks = append(r.Checks, Check{Name: name, OK: true, Detail: found})
		return
	}
	r.Checks = append(r.Checks, Check{Name: name, Detail: err.Error()})
	if r.Failure == nil {
		r.Failure = err
	}
}

func (r *Report) checkClaude(command string, projectSettings bool) {
	path, err := claude.Find(command)
	r.add("claude", path, err)
	if err != nil {
		return
	}

	version, err := claude.Version(path)
	if err == nil && claude.Older(version, claude.OldestVersion) {
		err = fault.Errorf(fault.CheckFailed, "Claude Code %s is older than %s, the oldest supported",
			version, claude.OldestVersion).WithHint(claude.InstallHint)
	}
	r.add("version", fmt.Sprintf("%s (tested on %s and %s)", version, claude.OldestVersion, claude.TestedVersion), err)

	login, err := claude.Login(path, projectSettings)
	if err != nil {
		err = fault.Errorf(fault.AuthFailed, "%v", err)
	}
	r.add("login", login, err)
}

// checkSandbox fails only if the config asks for a sandbox, because perclst works without one.
func (r *Report) checkSandbox(c *config.Config) {
	err := claude.CanConfine(c.ClaudeCommand)
	if err == nil || c.Sandbox.Enabled {
		r.add("sandbox", "available", err)
		return
	}
	detail := "not available, so --sandbox is refused: " + err.Error()
	if hint := fault.AsError(err).Hint; hint != "" {
		detail += "; " + hint
	}
	r.add("sandbox", detail, nil)
}

func (r *Report) checkStore(store *session.Store) {
	records, err := store.Select(nil)
	if err != nil {
		r.add("store", "", err)
		return
	}
	err = tryWriting(store.Dir)
	r.add("store", text.Count(len(records), "session")+" in "+store.Dir, err)
}

func tryWriting(dir string) error {
	if err := os.MkdirAll(dir, disk.DirMode); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".doctor")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
