package workspace_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/workspace"
)

var (
	modelRuns = flag.Int("model.runs", 0, "how many runs each model test makes, in place of its own number")
	modelSeed = flag.Int("model.seed", 1, "the seed of the first run; each next run takes the next")
)

// model is one run: a tree, an agent's changes, a user's changes, and a job that writes to the tree despite faults.
type model struct {
	*generator
	home  home.Dir
	root  string
	tally map[string]int
}

// job is a command that writes to the tree.
type job struct {
	run func() (undoID string, err error)
	// from and to are the files before and after the change that must arrive.
	from, to tree
	// mayRefuse says that the job has a reason to report a conflict.
	mayRefuse bool
	// mayLeave reports the paths that the job need not change, such as ignored ones.
	mayLeave func(name string) bool
	// joins says that the user changed some of the same files, and that the job may join both changes.
	joins bool
}

// runModel runs the first seeds, and those that have found a fault.
func runModel(t *testing.T, runs int, onceFailed []int, setUp func(*model) job) {
	if os.Getenv("FOLDING_DISK") != "" { // the tests' stand-in for a Mac's disk is slow
		runs /= 5
	}
	if *modelRuns > 0 {
		runs = *modelRuns
	}
	tally := map[string]int{}
	failures := 0
	var seeds []int
	for i := range runs {
		seeds = append(seeds, *modelSeed+i)
	}
	if *modelRuns == 0 {
		seeds = append(seeds, onceFailed...)
	}
	for _, seed := range seeds {
		if failures >= 5 {
			break
		}
		passed := t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			base := t.TempDir()
			g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, outside: base + "/outside"}
			m := &model{generator: g, home: home.Dir(base + "/home"), root: base + "/tree", tally: tally}
			must(t, os.Mkdir(m.root, 0o755))
			must(t, os.Mkdir(m.outside, 0o755))
			must(t, os.WriteFile(m.outside+"/a", []byte("outside"), 0o644))
			j := setUp(m)
			outside := scan(t, m.outside)
			m.check(j)
			sameTree(t, "outside the tree", scan(t, m.outside), outside)
			tally["runs"]++
		})
		if !passed {
			failures++
		}
	}
	t.Log(tally)
}

var errKilled = errors.New("killed")

// atStep runs a command with a fault before its nth effect. A panic stands for a kill: the writer defers nothing but
// the closing of files, which the kernel does for a killed process too.
func atStep(n int, fault func() error, run func() (string, error)) (id string, reached bool, err error) {
	stop := workspace.AtEachStep(func() error {
		n--
		if n != 0 {
			return nil
		}
		reached = true
		return fault()
	})
	defer stop()
	defer func() {
		if cause := recover(); cause == errKilled { //nolint:errorlint // it is the very value that kill panics with
			err = errKilled
		} else if cause != nil {
			panic(cause)
		}
	}()
	id, err = run()
	return id, reached, err
}

func kill() error     { panic(errKilled) }
func fullDisk() error { return syscall.ENOSPC }

// suffer runs a command up to twice with a fault. It returns errKilled or ENOSPC if none of the tries got through.
func (m *model) suffer(steps int, run func() (string, error)) (id string, err error) {
	had := scan(m.t, m.root)
	for range 1 + m.IntN(2) {
		name := pick(m.generator, "kill", "write error")
		fault := map[string]func() error{"kill": kill, "write error": fullDisk}[name]
		var reached bool
		id, reached, err = atStep(1+m.IntN(steps), fault, run)
		m.checkHonest(err, had)
		if !reached {
			break
		}
		m.tally[name]++
		if err == nil {
			m.t.Fatalf("the job succeeded after a %s", name)
		}
		if len(differing(scan(m.t, m.root).files(), had.files())) > 0 {
			m.tally["faults that left a changed tree"]++
		}
	}
	return id, err
}

// checkHonest holds an error to its word.
func (m *model) checkHonest(err error, had tree) {
	switch {
	case err == nil || errors.Is(err, errKilled):
	case strings.Contains(err.Error(), "no file was changed"):
		sameTree(m.t, "after "+err.Error(), scan(m.t, m.root), had)
	case !strings.Contains(err.Error(), workspace.UndoCommand("")):
		maps.DeleteFunc(had, func(name string, _ entry) bool { return strings.Contains(name, ".perclst-") })
		sameTree(m.t, "with no undo in "+err.Error(), scan(m.t, m.root), had)
	}
}

func isFault(err error) bool {
	return errors.Is(err, errKilled) || err != nil && strings.Contains(err.Error(), syscall.ENOSPC.Error())
}

func (m *model) lastUnfinished() string {
	writes, err := workspace.UnfinishedWrites(m.home)
	must(m.t, err)
	if len(writes) == 0 {
		return ""
	}
	return writes[len(writes)-1].ID
}

func (m *model) check(j job) {
	had := scan(m.t, m.root)
	steps := 6 + 4*len(differing(j.from.files(), j.to.files()))
	if m.IntN(8) == 0 {
		m.checkEditMeanwhile(j, had, steps)
		return
	}
	id, err := m.suffer(steps, j.run)
	if isFault(err) && m.lastUnfinished() != "" && m.IntN(2) == 0 {
		m.tally["rolled back"]++
		m.checkUndo(m.lastUnfinished(), steps, had)
		return
	}
	if isFault(err) {
		m.tally["run again"]++
		id, err = j.run()
		must(m.t, err)
	}
	if err != nil {
		if !fault.Is(err, fault.Conflict) || !j.mayRefuse {
			m.t.Fatalf("the job failed for no reason: %v", err)
		}
		m.tally["refused"]++
		sameTree(m.t, "after a conflict", scan(m.t, m.root), had)
		return
	}
	m.tally["succeeded"]++
	written := scan(m.t, m.root)
	if j.joins {
		m.checkJoined(j, had, written)
	} else {
		m.checkArrived(j, had, written)
	}
	if id := m.lastUnfinished(); id != "" {
		m.t.Fatalf("after success, the write %s is unfinished", id)
	}
	if id == "" {
		sameTree(m.t, "with no undo", written, had)
		return
	}
	redo := m.checkUndo(id, steps, had)
	if redo != "" {
		m.checkUndo(redo, steps, written)
	}
}

// checkArrived wants all of the change in the tree, and nothing else touched.
func (m *model) checkArrived(j job, had, written tree) {
	from, to := j.from.files(), j.to.files()
	want, got := m.byIdentity(had.files()), m.byIdentity(written.files())
	changed := slices.DeleteFunc(differing(from, to), func(name string) bool {
		return j.mayLeave != nil && j.mayLeave(name) && written.files()[name] == had.files()[name]
	})
	for _, name := range changed {
		delete(want, m.identity(name))
	}
	for _, name := range changed {
		key, wanted := m.identity(name), to[name]
		if wanted == (entry{}) {
			continue
		}
		old, arrived := had[name], got[key]
		if old.mode.IsRegular() && old != (entry{}) && wanted.mode.IsRegular() {
			if from[name].mode == wanted.mode && arrived.mode != old.mode {
				m.t.Errorf("%q had the mode %v, and has %v", name, old.mode, arrived.mode)
			}
			if old.mode&0o077 == 0 && from[name].mode&0o077 != 0 && arrived.mode&0o077 != 0 && old.mode != wanted.mode {
				m.t.Errorf("the private %q has the mode %v", name, arrived.mode)
			}
		}
		if (from[name].mode^wanted.mode)&0o100 != 0 && (arrived.mode^wanted.mode)&0o100 != 0 {
			m.t.Errorf("%q has the mode %v, want it executable as %v", name, arrived.mode, wanted.mode)
		}
		want[key] = entry{wanted.mode.Type() | arrived.mode.Perm(), wanted.data}
	}
	sameTree(m.t, "after success", got, want)
}

// checkJoined wants all that either side wrote to be in the tree. A rename may have taken it to another path.
func (m *model) checkJoined(j job, had, written tree) {
	m.tally["joined"]++
	old := map[string]bool{}
	for _, e := range j.from {
		old[e.data] = true
	}
	present := map[string]bool{}
	for _, e := range written {
		present[e.data] = true
	}
	for side, files := range map[string]tree{"user": had, "agent": j.to} {
		for name, e := range files {
			if !old[e.data] && !present[e.data] && (side == "user" || !j.mayLeave(name)) {
				m.t.Errorf("after success, the %s's %v in %q is gone", side, e, name)
			}
		}
	}
}

// identity is the same for two paths that the disk takes for one.
func (m *model) identity(name string) string {
	if _, err := os.Lstat(m.outside + "/A"); err != nil {
		return name
	}
	return disk.Fold(name)
}

func (m *model) byIdentity(all tree) tree {
	keyed := tree{}
	for name, e := range all {
		keyed[m.identity(name)] = e
	}
	return keyed
}

// checkUndo wants an undo to give back the very tree, also if it meets faults of its own.
func (m *model) checkUndo(id string, steps int, want tree) (redo string) {
	run := func() (string, error) { return undo(m.home, id, false) }
	redo, err := m.suffer(steps, run)
	if isFault(err) {
		redo, err = run()
	}
	must(m.t, err)
	m.tally["undos"]++
	sameTree(m.t, "after the undo", scan(m.t, m.root), want)
	if id := m.lastUnfinished(); id != "" {
		m.t.Fatalf("after the undo, the write %s is unfinished", id)
	}
	return redo
}

// checkEditMeanwhile has the user save a file while the writer is at work.
func (m *model) checkEditMeanwhile(j job, had tree, steps int) {
	var edited string
	const typed = "typed meanwhile"
	id, _, err := atStep(1+m.IntN(steps), func() error {
		now := scan(m.t, m.root)
		for _, name := range differing(j.from.files(), j.to.files()) {
			if e, exists := now[name]; exists && e.mode.IsRegular() {
				edited = name
				must(m.t, os.Remove(filepath.Join(m.root, name)))
				must(m.t, os.WriteFile(filepath.Join(m.root, name), []byte(typed), 0o644))
				break
			}
		}
		return nil
	}, j.run)
	if err != nil && !fault.Is(err, fault.Conflict) {
		m.t.Fatal(err)
	}
	if edited != "" {
		m.tally["edits during the write"]++
		if got := scan(m.t, m.root)[edited]; got.data != typed {
			m.t.Fatalf("what the user saved in %q has become %v", edited, got)
		}
	}
	if id != "" {
		_, err := undo(m.home, id, true)
		must(m.t, err)
	}
	got, want := m.byIdentity(scan(m.t, m.root).files()), m.byIdentity(had.files())
	delete(got, m.identity(edited))
	delete(want, m.identity(edited))
	sameTree(m.t, "after the forced undo", got, want)
}

// TestModelOfTheWriter takes back an agent's changes, with edits that the test works out itself.
func TestModelOfTheWriter(t *testing.T) {
	runModel(t, 150, nil, func(m *model) job {
		m.fill(m.root)
		before := scan(m.t, m.root)
		m.changes(m.root, 1+m.IntN(6))
		after := scan(m.t, m.root)
		edits := pick(m.generator, 0, 0, 1, 3)
		m.changes(m.root, edits)
		if edits > 0 && m.IntN(3) == 0 {
			m.nest(m.root)
		}
		change := changeBetween(m.root, after, before, m.IntN(4) == 0)
		change.Force = m.IntN(3) == 0
		run := func() (string, error) { return apply(m.home, change) }
		return job{run: run, from: after, to: before, mayRefuse: edits > 0}
	})
}
