package run

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
	"perclst/lib/session"
	"perclst/lib/text"
)

// Admit lets claude start in dir, a folder or worktree of the Config's project, unless it would take
// powers from a project that nobody has trusted. Then it asks the user, if it can, or refuses.
// A yes is saved, and from then on the Config and the Store are those of a trusted project.
func (env Env) Admit(dir string, o Options) error {
	trustedNow, err := env.admit(dir, o)
	if trustedNow {
		*env.Store = *session.Open(env.Config, env.Log)
	}
	return err
}

// WouldAdmit reports whether Admit would let an ordinary run start in dir without asking.
func (env Env) WouldAdmit(dir string) bool {
	return len(untrustedPowers(env.Config, disk.Real(dir))) == 0
}

func (env Env) admit(dir string, o Options) (trustedNow bool, err error) {
	dir = disk.Real(dir)
	if o.NoProjectSettings {
		_, err := claude.ProjectRestrictions(dir)
		return false, err
	}
	if !claude.LoadsProjectSettings(o.ClaudeArgs) {
		return false, nil
	}
	powers := untrustedPowers(env.Config, dir)
	if len(powers) == 0 {
		return false, nil
	}
	agreed, err := env.askTrust(powers)
	if err != nil {
		return false, err
	}
	if !agreed {
		return false, refusal(env.Config, powers)
	}
	if _, err := config.SetTrust(env.Config.Checkout, true); err != nil {
		return false, err
	}
	trusted, err := config.Load(env.Config.Checkout, env.Log)
	if err != nil {
		return false, err
	}
	*env.Config = *trusted
	return true, nil
}

// enter admits the next run of a session, and returns the Env with the config of the session's own project.
func (env Env) enter(record *session.Record, o Options) (Env, error) {
	dir := env.Store.AgentDir(record)
	if o.Cwd != "" {
		dir = o.Cwd
	}
	if info, err := os.Stat(record.WorkingDir); err != nil || !info.IsDir() {
		return env, fault.Errorf(fault.InvalidInput, "session %q runs in %s, which no longer exists",
			record.Title(), record.WorkingDir).WithHint("move it with: perclst import " + record.ID + " --cwd DIR")
	}
	home := disk.Real(record.WorkingDir)
	if git.Checkout(home) == env.Config.Checkout {
		return env, env.Admit(dir, o)
	}
	own, err := config.Load(home, env.Log)
	if err != nil {
		return env, err
	}
	env.Config = own
	_, err = env.admit(dir, o) // the store stays that of the project where the command was typed
	return env, err
}

// untrustedPowers leaves out those from a folder above the project that is trusted itself.
func untrustedPowers(c *config.Config, dir string) []claude.Power {
	if c.Trusted {
		return nil
	}
	powers := claude.ProjectPowers(dir)
	if len(powers) == 0 || claude.Trusts(c.Checkout) {
		return nil
	}
	trusted := map[string]bool{}
	for _, power := range powers {
		if _, known := trusted[power.Folder]; !known {
			owner := git.Checkout(power.Folder)
			trusted[power.Folder] = c.Trusts(owner) || owner != c.Checkout && claude.Trusts(owner)
		}
	}
	return slices.DeleteFunc(powers, func(power claude.Power) bool { return trusted[power.Folder] })
}

func (env Env) askTrust(powers []claude.Power) (bool, error) {
	if env.Ask == nil || proc.InsideRun() { // an agent or a script must not answer for the user
		return false, nil
	}
	c := env.Config
	trust := event.Trust{Project: git.MainCheckout(c.Checkout)}
	for _, power := range powers {
		trust.Settings = append(trust.Settings, event.Setting{File: power.File, Key: power.Key, Value: power.Value})
	}
	for _, setting := range c.Withheld {
		power := event.Setting{File: c.ProjectFile(), Key: setting.Key, Value: setting.Value}
		trust.Settings = append(trust.Settings, power)
	}
	input, err := jsonline.Marshal(trust)
	if err != nil {
		return false, err
	}
	decision, err := env.Ask(context.Background(), event.Question{ToolName: event.TrustProject, Input: input}, env.Log)
	if fault.Is(err, fault.NoTerminal) {
		return false, nil
	}
	return decision.Behavior == event.Allow, err
}

// refusal names keys without their values, which may be secrets, and would end up in a log.
func refusal(c *config.Config, powers []claude.Power) error {
	const most = 8
	var names []string
	for _, power := range powers[:min(most, len(powers))] {
		file := power.File
		if relative, inside := disk.Within(c.Checkout, file); inside {
			file = relative
		}
		names = append(names, fmt.Sprintf("%s (%s)", file, text.Line(power.Summary(), 160)))
	}
	if len(powers) > most {
		names = append(names, fmt.Sprintf("and %d more", len(powers)-most))
	}
	return fault.Errorf(fault.UntrustedProject,
		"%s is not trusted, and its Claude settings can run programs, set the environment or grant tools: %s",
		c.Checkout, strings.Join(names, ", ")).
		WithHint("pass --no-project-settings to run without them, or read them and run: " + c.TrustCommand())
}
