package main

import (
	"strings"
	"time"
)

// send times the whole command. While a tool runs, the message goes to claude as it is accepted.
func send(b *bench) {
	b.generateRecords(10_000)
	b.model.On("BUSY", bash("touch busy; sleep 100"))
	b.sh("perclst start BUSY --name busy --yes --detach")
	id := strings.TrimSpace(b.sh("perclst resolve busy --jq .id"))
	defer b.sh("perclst stop busy 2>/dev/null")
	b.sh("for i in $(seq 300); do test -e busy && exit; sleep 0.1; done; false")
	b.alone("send ID, among 10000 sessions", cmd("perclst send "+id+" hello"), 100*time.Millisecond)
	b.alone("send NAME, among 10000 sessions", cmd("perclst send busy hello"), 100*time.Millisecond)
}
