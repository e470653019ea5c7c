// Command bench times perclst beside its peers, on inputs that it generates.
// Run it with `make bench`. Arguments name the groups to run; by default all.
package main

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"perclst/lib/disk"
	"perclst/test/model"
)

// bench is one group's scratch machine.
type bench struct {
	home, dir string
	env       []string
	model     *model.Server
	patience  time.Duration // for each row
}

func main() {
	fmt.Printf("%s/%s, %d cores, %s. Medians of interleaved runs on warm files.\n\n", runtime.GOOS, runtime.GOARCH,
		runtime.NumCPU(), runtime.Version())
	fmt.Println("| work | time | memory | beside | its time | its memory | ratio | target |\n" +
		"|---|---|---|---|---|---|---|---|")
	for _, group := range groups {
		if len(os.Args) < 2 || slices.Contains(os.Args[1:], group.name) {
			inScratch(group.run)
		}
	}
}

func inScratch(run func(*bench)) {
	home := disk.Real(must(os.MkdirTemp("", "perclst-bench-")))
	defer os.RemoveAll(home)
	b := &bench{home: home, dir: home + "/project", model: new(model.Server), patience: 2 * time.Second}
	server := httptest.NewServer(b.model)
	defer server.Close()
	check(os.Mkdir(b.dir, 0o755))
	b.env = append(model.Env(server.URL, home, os.Getenv("PATH")), "REPO="+must(os.Getwd()))
	b.write("../.gitconfig", "[user]\nname=Bench\nemail=bench@example.invalid\n")
	run(b)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) write(name, content string) string {
	path := filepath.Join(b.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(content), 0o644))
	return path
}

// sh runs a script that is not timed, and returns its output.
func (b *bench) sh(script string) string {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stderr = b.dir, b.env, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		panic(fmt.Sprintf("%s: %v", script, err))
	}
	return strings.TrimSpace(string(output))
}

// agree stops the benchmark if a peer is there and gives another answer.
func (b *bench) agree(peer, ours, theirs string) {
	if _, err := exec.LookPath(peer); err != nil {
		return
	}
	if got, want := b.sh(ours), b.sh(theirs); got != want {
		panic(fmt.Sprintf("%s gives %.200s, but %s gives %.200s", ours, got, theirs, want))
	}
}

// job is a command to time.
type job struct {
	name    string
	argv    []string
	stdin   string // a file
	before  string // a script to run before each timing
	creates string // a file to remove before each timing
	// share divides the time, for a job that does one thing many times.
	share int
}

func cmd(words string, more ...string) job {
	return job{name: strings.Fields(words)[0], argv: append(strings.Fields(words), more...)}
}

func (j job) named(name string) job    { j.name = name; return j }
func (j job) reading(file string) job  { j.stdin = file; return j }
func (j job) creating(file string) job { j.creates = file; return j }
func (j job) after(script string) job  { j.before = script; return j }

type sample struct {
	time   time.Duration
	memory int64 // KB
}

func (b *bench) once(j job, argv []string) (time.Duration, string) {
	if j.before != "" {
		b.sh(j.before)
	}
	check(os.RemoveAll(j.creates))
	var stderr bytes.Buffer
	c := exec.Command(argv[0], argv[1:]...)
	c.Dir, c.Env, c.Stderr, c.SysProcAttr = b.dir, b.env, &stderr, &syscall.SysProcAttr{Setsid: true}
	if j.stdin != "" {
		file := must(os.Open(j.stdin))
		defer file.Close()
		c.Stdin = file
	}
	start := time.Now()
	if err := c.Run(); err != nil {
		panic(fmt.Sprintf("%v: %v: %s", argv, err, &stderr))
	}
	return time.Since(start) / time.Duration(max(j.share, 1)), stderr.String()
}

// burst is how long a job repeats before the next has its turn. Straight after a large
// program, a run of a millisecond or two is a quarter slower for the caches that it left cold.
const burst = 20 * time.Millisecond

// measure runs the jobs in turn, for b.patience or three rounds, after one that warms up. A program that is missing has
// no time.
func (b *bench) measure(jobs ...job) []sample {
	syscall.Sync() // or the inputs would be on their way to the disk meanwhile
	samples := make([]sample, len(jobs))
	times := make([][]time.Duration, len(jobs))
	for round, start := 0, time.Now(); round < 4 || round < 200 && time.Since(start) < b.patience; round++ {
		for i, j := range jobs {
			if _, err := exec.LookPath(j.argv[0]); err != nil {
				continue
			}
			if round == 0 {
				samples[i].memory = b.peakMemory(j)
			}
			for began := time.Now(); round > 0 && time.Since(began) < burst; {
				took, _ := b.once(j, j.argv)
				times[i] = append(times[i], took)
			}
		}
	}
	for i, all := range times {
		if slices.Sort(all); all != nil {
			samples[i].time = all[len(all)/2]
		}
	}
	return samples
}

// peakMemory asks GNU time, because a child's own figure starts at its parent's size. 0 is unknown.
func (b *bench) peakMemory(j job) (kilobytes int64) {
	if _, err := exec.LookPath("/usr/bin/time"); err == nil {
		_, report := b.once(j, append([]string{"/usr/bin/time", "-f", "\n%M"}, j.argv...))
		_, _ = fmt.Sscan(report[strings.LastIndex(strings.TrimSpace(report), "\n")+1:], &kilobytes)
	}
	return kilobytes
}

func (s sample) String() string {
	switch {
	case s.time == 0:
		return "missing | "
	case s.memory == 0:
		return fmt.Sprintf("%.1f ms | ", s.time.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f ms | %d MB", s.time.Seconds()*1000, s.memory>>10)
}

// versus prints our time as a multiple of a peer's, which the target says must be at most most; 0 is no target.
func (b *bench) versus(work string, ours, peer job, most float64) {
	samples := b.measure(ours, peer)
	printVersus(work, samples[0], peer.name, samples[1], most)
}

func printVersus(work string, ours sample, peerName string, peer sample, most float64) {
	ratio, target := "", ""
	if peer.time > 0 {
		times := float64(ours.time) / float64(peer.time)
		ratio = fmt.Sprintf("%.3g", times)
		if most > 0 {
			target = fmt.Sprintf("%.3g: %s", most, verdict(times <= most))
		}
	}
	fmt.Printf("| %s | %v | %s | %v | %s | %s |\n", work, ours, peerName, peer, ratio, target)
}

// alone prints our time, which the target says must be at most most; 0 is no target.
func (b *bench) alone(work string, ours job, most time.Duration) {
	b.print(work, b.measure(ours)[0], most)
}

func (b *bench) print(work string, s sample, most time.Duration) {
	target := ""
	if most > 0 {
		target = fmt.Sprintf("%v: %s", most, verdict(s.time <= most))
	}
	fmt.Printf("| %s | %v | | | | | %s |\n", work, s, target)
}

// single times a job that cannot be repeated.
func (b *bench) single(work string, ours job) {
	took, _ := b.once(ours, ours.argv)
	b.print(work+" (one run)", sample{time: took}, 0)
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}
