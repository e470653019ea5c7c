package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"perclst/lib/proc"
	"perclst/test/model"
)

func bash(command string) model.Step {
	return model.Step{Calls: []model.Call{{Name: "Bash",
		Input: must(json.Marshal(map[string]string{"command": command}))}}}
}

func pipelines(b *bench) {
	for _, count := range []int{1000, 10_000} {
		scripts := cmd("perclst run",
			b.write("scripts.yaml", "tasks:\n"+strings.Repeat("- {type: script, command: 'true'}\n", count)))
		scripts.share = count
		if count == 1000 {
			b.alone("run, each of 1000 script tasks", scripts, 10*time.Millisecond)
		} else {
			b.single("run, each of 10000 script tasks", scripts)
		}
	}
	b.alone("run, a script that prints 1 GB",
		cmd("perclst run", b.write("loud.yaml",
			"tasks: [{type: script, command: 'yes | head -c 1G'}]")).after("rm -rf ~/.perclst/logs"), 0)

	b.model.On("SLOW", model.Step{Text: "done", DelayMS: 2000})
	one := b.measure(cmd("perclst start SLOW"))[0].time
	startUps := b.measure(cmd("sh -c", "for i in 1 2 3 4 5 6 7 8; do claude -p hi & done; wait"))[0].time
	eight := b.write("eight.yaml",
		"tasks:\n- type: parallel\n  tasks:\n"+strings.Repeat("  - {type: agent, task: SLOW}\n", 8))
	b.alone("run, 8 parallel agents that wait 2 s", cmd("perclst run", eight),
		(one*3/2 + startUps).Round(time.Millisecond))

	b.model.On("LONG", slices.Repeat([]model.Step{bash("seq 5000")}, 150)...)
	peak := make(chan int)
	done := make(chan struct{})
	go func() { peak <- b.ownMemory(done) }()
	took, _ := b.once(job{}, strings.Fields("perclst start LONG --yes --format json"))
	close(done)
	kilobytes := <-peak
	fmt.Printf("| perclst's own processes, 150 tool calls (one run) | %v | | | | | 50 MB: %s |\n",
		sample{took, int64(kilobytes)}, verdict(kilobytes < 50<<10))
}

// ownMemory returns the most that perclst's processes held together, in KB, until done closes. It reads Linux's /proc.
func (b *bench) ownMemory(done <-chan struct{}) (peak int) {
	for {
		total := 0
		for _, pid := range proc.Carrying("HOME=" + b.home) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it may have ended
			var size int
			ours := strings.HasPrefix(string(status), "Name:\tperclst") ||
				strings.HasPrefix(string(status), "Name:\trun-keeper")
			if _, rest, found := strings.Cut(string(status), "VmHWM:"); found && ours {
				must(fmt.Sscan(rest, &size))
			}
			total += size
		}
		select {
		case <-done:
			return peak
		case <-time.After(100 * time.Millisecond):
			peak = max(peak, total)
		}
	}
}

// scriptsAmongFiles times both kinds of script, because only one that has a name has snapshots of its own.
func scriptsAmongFiles(b *bench) {
	unnamed := cmd("perclst run",
		b.write("../unnamed.yaml", "tasks:\n"+strings.Repeat("- {type: script, command: 'true'}\n", 1000)))
	unnamed.share = 1000
	b.alone("run, each of 1000 script tasks, 5000 files", unnamed, 10*time.Millisecond)
	tasks := "tasks:\n"
	for i := range 20 {
		tasks += fmt.Sprintf("- {type: script, name: s%d, command: 'true'}\n", i)
	}
	named := cmd("perclst run", b.write("../named.yaml", tasks))
	named.share = 20
	b.alone("run, each of 20 named script tasks, 5000 files", named, 0)
}

func files(b *bench) {
	b.patience = 10 * time.Second
	for i := range 5000 {
		b.write(fmt.Sprintf("src/d%d/f%d.go", i%100, i), strings.Repeat(fmt.Sprintln("line of file", i), 100))
	}
	b.sh("git init -q . && git add . && git commit -qm first && sleep 1 && git status --short && echo x >>src/d1/f1.go")
	b.single("the first start, 5000 files", cmd("perclst start hi"))
	b.versus("start, 5000 files", cmd("perclst start hi"), bare, 1.15)
	b.patience = 2 * time.Second
	scriptsAmongFiles(b)
	b.model.On("EDIT", bash("sed -i s/line/row/ src/d7/*"))
	b.sh("perclst start EDIT -n s --yes")
	b.alone("diff, 50 of 5000 files", cmd("perclst diff s"), 0)
	b.single("rewind --files, 50 of 5000 files", cmd("perclst rewind s 1 --files"))
	b.sh("echo '*.o' >.gitignore")
	for _, count := range []int{25_000, 50_000, 100_000} {
		b.sh(fmt.Sprintf("cd src/d1 && seq -f %%.0f.o %d | xargs touch", count))
		b.alone(fmt.Sprintf("start, %d ignored files", count), cmd("perclst start hi"), 0)
	}
}
