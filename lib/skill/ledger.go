package skill

import (
	"encoding/json"
	"os"
	"slices"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/jsonline"
)

// delivery is one skill, or one part of a very long one, given to one agent.
type delivery struct {
	Agent string `json:"agent"`
	Skill string `json:"skill"`
	Part  int    `json:"part,omitempty"`
	Reply string `json:"reply"`
}

// ledger lists what the agents of one session have been given. Its file is locked while it is open.
type ledger struct {
	given   []delivery
	changed bool
	file    *os.File
	openErr error // why there is no file
}

// openLedger returns an empty ledger if the file is lost: rules given twice do less harm than rules not given.
func openLedger(sessionID string) *ledger {
	dir, err := home.Find()
	if err != nil {
		return &ledger{openErr: err}
	}
	file, err := disk.Lock(dir.SkillLedger(sessionID))
	if err != nil {
		return &ledger{openErr: err}
	}
	l := &ledger{file: file}
	_ = json.NewDecoder(file).Decode(&l.given) // a new or torn file lists nothing
	return l
}

// find returns an earlier delivery of the same rules to the same agent, in any reply.
func (l *ledger) find(wanted delivery) (delivery, bool) {
	for _, d := range l.given {
		if d.Agent == wanted.Agent && d.Skill == wanted.Skill && d.Part == wanted.Part {
			return d, true
		}
	}
	return delivery{}, false
}

func (l *ledger) add(d delivery) {
	l.given = append(l.given, d)
	l.changed = true
}

func (l *ledger) forget(agent string) {
	before := len(l.given)
	l.given = slices.DeleteFunc(l.given, func(d delivery) bool { return d.Agent == agent })
	l.changed = l.changed || len(l.given) < before
}

// close saves any change and releases the lock. It only warns of a failure.
func (l *ledger) close(log *fault.Log) {
	if l.file != nil {
		defer l.file.Close()
	}
	if !l.changed {
		return
	}
	if err := l.save(); err != nil {
		log.Warn("skill_ledger", "cannot record which skills were injected: %v", err)
	}
}

func (l *ledger) save() error {
	if l.openErr != nil {
		return l.openErr
	}
	encoded, err := jsonline.Marshal(jsonline.List(l.given))
	if err != nil {
		return err
	}
	if _, err := l.file.WriteAt(encoded, 0); err != nil {
		return err
	}
	return l.file.Truncate(int64(len(encoded)))
}
