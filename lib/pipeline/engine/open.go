package engine

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
	"perclst/lib/run"
)

// pointerSuffix ends the name of a file that holds the id of a pipeline's last run.
const pointerSuffix = ".last"

// Open prepares to run p: from its first unfinished task if its last run in this project did not succeed.
func Open(p *spec.Pipeline, env run.Env, o Options) (*Runner, error) {
	if err := admitAgents(p, env, o); err != nil {
		return nil, err
	}
	env.Ask = nil // settings that appear later fail their task, and no question interrupts the others
	return openWith(processes{env}, p, env, o)
}

func openWith(peer peer, p *spec.Pipeline, env run.Env, o Options) (*Runner, error) {
	hookVariables, err := hideHookVariables(p)
	if err != nil {
		return nil, err
	}
	o.Sandbox.Grants, err = o.Sandbox.Clean(env.Dir)
	if err != nil {
		return nil, err
	}
	askedCost := o.Limits.MaxCost
	o.Limits = o.Limits.Over(env.Config.Limits)
	r := &Runner{
		pipeline: p, options: o, env: env, peer: peer, hookVariables: hookVariables,
		ownFiles: ownFilesOf(p), slots: make(chan struct{}, o.Jobs),
	}
	if err := r.begin(askedCost); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// begin takes the locks, chooses between a new run and the unfinished one, and stores that as active.
func (r *Runner) begin(askedCost config.Dollars) error {
	key := r.pipelineKey()
	if err := r.claim("pipeline-" + key); err != nil {
		return err
	}
	pointer := filepath.Join(r.env.Store.Home.Runs(), key+pointerSuffix)
	record := r.chooseRecord(pointer)
	if err := r.admitSandbox(record.Sandbox); err != nil {
		return err
	}
	if err := r.claim(record.ID); err != nil {
		return err
	}
	record.MaxCost = cmp.Or(askedCost, record.MaxCost)
	states := r.statesFor(record)
	if err := r.settleStart(record, &states); err != nil {
		return err
	}
	if err := r.createFiles(record, states); err != nil {
		return err
	}
	if err := disk.WriteFile(pointer, []byte(record.ID)); err != nil {
		return err
	}
	r.log = run.LogOf(r.env.Store, record.ID)
	if err := r.log.Begin(); err != nil {
		return err
	}
	if next, found := states.firstUnfinished(r.topLevel()); found && len(record.Tasks) > 0 {
		r.env.Log.Notice("continuing", "Continuing run %s at %v; --fresh starts over.", record.ShortID(), next)
	}
	return nil
}

// pipelineKey names the pipeline within its project: by its file, or by its text if that came through a pipe.
func (r *Runner) pipelineKey() string {
	identity := r.pipeline.File
	if identity == spec.Stdin || !disk.Exists(identity) {
		identity = r.pipeline.Digest
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(r.env.Config.Checkout+"\x00"+identity)))
}

func (r *Runner) claim(name string) error {
	claim, err := disk.Acquire(r.env.Store.ClaimPath(name))
	if holder, held := errors.AsType[*disk.Holder](err); held {
		busy := fault.Errorf(fault.SessionBusy, "%s is already running in this project (%v)", r.pipeline.File, holder)
		return busy.WithHint("see: perclst runs")
	}
	if err != nil {
		return err
	}
	r.claims = append(r.claims, claim)
	return nil
}

func (r *Runner) release() {
	if r.journal != nil {
		r.journal.file.Close()
	}
	if r.budget != nil {
		r.budget.Close()
	}
	for _, claim := range r.claims {
		claim.Release()
	}
}

// chooseRecord returns the run to continue, or else a new one.
func (r *Runner) chooseRecord(pointer string) *Record {
	last, err := readRecord(r.env.Store, r.lastRunID(pointer))
	unfinished := err == nil && last.Version == formatVersion && last.Status != event.Completed
	confinement := r.options.Sandbox
	if unfinished && !r.options.Fresh {
		confinement = confinement.over(last.Sandbox) // also if the file has changed: a task may have changed it
		if r.canContinue(last) {
			last.Sandbox = confinement
			return last
		}
		r.env.Log.Notice("starting_over",
			"The pipeline, its variables or the directory changed since the unfinished run %s: starting over.",
			last.ShortID())
	}
	return &Record{
		Version: formatVersion, ID: uuid.NewString(), StartedAt: time.Now().UTC(),
		File: r.pipeline.File, Dir: r.env.Dir, Digest: r.pipeline.Digest, Sandbox: confinement,
	}
}

// canContinue reports whether an earlier run had the same variables and directory, and tasks that can be compared.
func (r *Runner) canContinue(earlier *Record) bool {
	return r.matches(earlier) || earlier.VarsDigest == varsDigest(r.pipeline) && disk.SamePath(earlier.Dir, r.env.Dir)
}

// matches reports whether an earlier run had the same tasks, variables and directory.
func (r *Runner) matches(earlier *Record) bool {
	return earlier.Digest == r.pipeline.Digest && disk.SamePath(earlier.Dir, r.env.Dir)
}

// lastRunID returns "" before the first run. A pointer is named after paths,
// so a run that was stored under another spelling of them has to be searched for.
func (r *Runner) lastRunID(pointer string) string {
	id, err := os.ReadFile(pointer)
	if err == nil || !disk.Folds(r.env.Dir) {
		return string(id)
	}
	for _, earlier := range Runs(r.env.Store, "", r.env.Log) {
		if r.canContinue(earlier) && disk.SamePath(earlier.File, r.pipeline.File) {
			return earlier.ID
		}
	}
	return ""
}

// createFiles writes the journal before the record, because a run is listed as soon as it has a record.
func (r *Runner) createFiles(record *Record, states stateTable) error {
	r.record = *record
	r.record.Status = event.Active
	r.record.Tasks = nil
	r.folder = folderOf(r.env.Store, record.ID)
	if err := os.MkdirAll(r.folder.outputs(), disk.DirMode); err != nil {
		return err
	}
	if err := r.openBudget(record); err != nil {
		return err
	}
	journal, err := createJournal(r.folder.journal(), states)
	if err != nil {
		return err
	}
	r.journal = journal
	return r.folder.save(r.record)
}
