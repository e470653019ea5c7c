package engine

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/session"
)

const formatVersion = 1

// Record is a run of a pipeline as it is stored. Its Tasks come from the journal beside it.
type Record struct {
	Version   int          `json:"version"`
	ID        string       `json:"run_id"`
	File      string       `json:"file"`
	Dir       string       `json:"working_dir"`
	Digest    string       `json:"digest"`
	Status    event.Status `json:"status"`
	StartedAt time.Time    `json:"started_at"`
	Sandbox   Confinement  `json:"sandbox,omitzero"`
	Tasks     []TaskState  `json:"tasks"`

	// What a continued run must know.
	VarsDigest string         `json:"vars_digest,omitempty"`
	MaxCost    config.Dollars `json:"max_cost,omitempty"` // the last --max-cost
	// Layout counts the mendings after which the old worktrees were of no use. It is part of their names.
	Layout int `json:"layout,omitempty"`
}

// Cost is what the run's agents have spent.
func (r *Record) Cost() (usd float64) {
	for _, task := range r.Tasks {
		usd += task.CostUSD
	}
	return usd
}

// FinishedTasks counts the tasks that the run is past.
func (r *Record) FinishedTasks() (count int) {
	for _, task := range r.Tasks {
		if task.Finished() {
			count++
		}
	}
	return count
}

// ShortID is enough of the id to name a run.
func (r *Record) ShortID() string { return r.ID[:min(8, len(r.ID))] }

// markInterrupted corrects the record of a run that died before it could say so.
func (r *Record) markInterrupted() {
	if r.Status == event.Active {
		r.Status = event.Interrupted
	}
	for i := range r.Tasks {
		if r.Tasks[i].Status == event.Active {
			r.Tasks[i].Status = event.Interrupted
		}
	}
}

// folder is where one run is stored.
type folder string

func folderOf(store *session.Store, id string) folder {
	return folder(filepath.Join(store.Home.Runs(), id))
}

func (f folder) record() string  { return filepath.Join(string(f), "run.json") }
func (f folder) journal() string { return filepath.Join(string(f), "tasks.jsonl") }
func (f folder) ledger() string  { return filepath.Join(string(f), "spent.jsonl") }
func (f folder) tree() string    { return filepath.Join(string(f), "tree.json") }
func (f folder) outputs() string { return filepath.Join(string(f), "outputs") }

// answer is the file that holds an agent's last answer.
func (f folder) answer(agent instance) string { return filepath.Join(string(f), agent.key+".answer") }

// output is the file that holds the last output of the task with this name.
func (f folder) output(name string) string {
	file := strings.ReplaceAll(name, "/", "%2F")
	if file == "." || file == ".." || len(file) > 255 {
		file = fmt.Sprintf("%x", sha256.Sum256([]byte(file)))
	}
	return filepath.Join(f.outputs(), file)
}

func (f folder) save(record Record) error {
	record.Tasks = nil
	encoded, err := jsonline.Marshal(record)
	if err != nil {
		return err
	}
	return disk.WriteFile(f.record(), encoded)
}

func readRecord(store *session.Store, id string) (*Record, error) {
	live := store.Holder(id) != nil // asked first, so that a run which ends meanwhile has saved its ending
	stored := folderOf(store, id)
	encoded, err := os.ReadFile(stored.record())
	if err != nil {
		return nil, err
	}
	record := new(Record)
	if err := json.Unmarshal(encoded, record); err != nil || record.ID != id {
		return nil, fault.Errorf(fault.InvalidInput, "the record of run %s is damaged", id)
	}
	record.Tasks, err = replay(stored.journal())
	if err != nil {
		return nil, err
	}
	if !live {
		record.markInterrupted()
	}
	return record, nil
}

// Runs returns the runs whose id starts with prefix, newest first.
func Runs(store *session.Store, prefix string, log *fault.Log) []*Record {
	entries, _ := os.ReadDir(store.Home.Runs()) // absent until the first run
	var runs []*Record
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		record, err := readRecord(store, entry.Name())
		switch {
		case err == nil:
			runs = append(runs, record)
		case !errors.Is(err, fs.ErrNotExist):
			log.Warn("bad_record", "%v; skipped", err)
		}
	}
	slices.SortFunc(runs, func(a, b *Record) int { return b.StartedAt.Compare(a.StartedAt) })
	return runs
}

// Find returns the run that an id, or the start of one, names.
func Find(store *session.Store, reference string, log *fault.Log) (*Record, error) {
	runs := Runs(store, reference, log)
	if len(runs) == 0 || reference == "" {
		return nil, fault.Errorf(fault.NotFound, "no run %q", reference).WithHint("see: perclst runs")
	}
	if len(runs) > 1 {
		return nil, fault.Errorf(fault.AmbiguousSession, "%q could be any of %d runs", reference, len(runs))
	}
	return runs[0], nil
}
