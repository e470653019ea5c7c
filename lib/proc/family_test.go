package proc

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// machine is a made-up process table, as on macOS: orphans go to process 1, and some environments cannot be read.
type machine struct {
	table []process
	marks map[int][]string
}

func (m *machine) members(f *family) []int {
	var pids []int
	for _, p := range f.update(m.table, func(pid int) []string { return m.marks[pid] }) {
		pids = append(pids, p.PID)
	}
	slices.Sort(pids)
	return pids
}

func row(pid, parent, session int, started int64) process {
	return process{PID: pid, Parent: parent, Session: session, Started: started}
}

func TestWhoBelongsToAFamily(t *testing.T) {
	claude, shell := row(10, 1, 10, 100), row(20, 10, 20, 101)
	tests := []struct {
		name         string
		earlier, now []process
		marks        map[int][]string
		want         []int
	}{
		{"descendants", nil, []process{row(21, 20, 21, 102), shell, claude}, nil, []int{10, 20, 21}},
		{"a marked orphan", nil, []process{row(30, 1, 29, 105)}, map[int][]string{30: {"outer", "ours"}}, []int{30}},
		{"another run", nil, []process{row(30, 1, 29, 105)}, map[int][]string{30: {"outer"}}, nil},
		{"an orphan seen before", []process{claude, shell}, []process{row(20, 1, 20, 101)}, nil, []int{20}},
		{"the session of a dead shell", []process{claude, shell}, []process{row(21, 1, 20, 102)}, nil, []int{21}},
		{"a reused pid", []process{claude, shell}, []process{row(20, 1, 20, 900), row(21, 20, 20, 901)}, nil, nil},
		{"a loop", nil, []process{row(30, 31, 5, 105), row(31, 30, 5, 105)}, nil, nil},
		{
			"a server that was running, and was handed our environment", nil,
			[]process{row(5, 1, 4, 7), row(30, 5, 4, 105), row(31, 5, 4, 106)},
			map[int][]string{5: {"ours"}, 30: {"ours"}}, []int{30},
		},
		{
			"a detached run, first seen between fork and exec", []process{claude, shell},
			[]process{claude, shell, row(21, 20, 21, 102), row(22, 1, 20, 103)},
			map[int][]string{20: {detachedMark}}, []int{10, 22},
		},
	}
	for _, test := range tests {
		f := newFamily("ours", claude.Started)
		f.remember(claude)
		if test.earlier != nil {
			(&machine{table: test.earlier}).members(f)
		}
		if got := (&machine{test.now, test.marks}).members(f); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

// With a look after each fork and exit, the members are exactly the descendants, though none has a mark and
// pids are reused all the time.
func TestAFamilyIsFollowedThroughForksAndExits(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := &machine{table: []process{row(1, 0, 1, 0), row(2, 1, 2, 1)}}
		ours := map[int]bool{2: true}
		f := newFamily("ours", 1)
		f.remember(m.table[1])
		for now := int64(2); now < 100; now++ {
			chosen, pid := m.table[random.IntN(len(m.table))], 2+random.IntN(20)
			taken := slices.ContainsFunc(m.table, func(p process) bool { return p.PID == pid || p.Session == pid })
			if !taken {
				session := []int{chosen.Session, pid}[random.IntN(2)]
				m.table = append(m.table, row(pid, chosen.PID, session, now))
				ours[pid] = ours[chosen.PID]
			} else if chosen.PID != 1 {
				m.exit(chosen.PID)
				delete(ours, chosen.PID)
			}
			got := m.members(f)
			for _, p := range m.table {
				if slices.Contains(got, p.PID) != ours[p.PID] {
					t.Fatalf("seed %d: got %v of %v, want %v", seed, got, m.table, ours)
				}
			}
		}
	}
}

func (m *machine) exit(pid int) {
	m.table = slices.DeleteFunc(m.table, func(p process) bool { return p.PID == pid })
	for i := range m.table {
		if m.table[i].Parent == pid {
			m.table[i].Parent = 1
		}
	}
}
