package cli

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"perclst/lib/fault"
)

type sampleFlags struct {
	Name   string   `short:"n" long:"name"`
	Order  string   `long:"order" choices:"asc,desc"`
	Labels []string `long:"label" many:"trailing"`
	Tools  []string `long:"tools" many:"always"`
	Limit  int      `long:"limit" nonzero:"true"`
	Yes    bool     `short:"y" long:"yes"`
}

func sample(flags *sampleFlags) Command {
	return Command{Name: "tool do", Args: "SESSION [FILE…]", Flags: flags}
}

func words(all ...string) []string { return all }

func TestParse(t *testing.T) {
	type parsed struct {
		args  []string
		dash  int
		flags sampleFlags
	}
	for line, want := range map[string]parsed{
		`-y s -n "q"`:          {words("s"), 1, sampleFlags{Name: `"q"`, Yes: true}},
		"--name=a=b s":         {words("s"), 1, sampleFlags{Name: "a=b"}},
		"s --order DESC":       {words("s"), 1, sampleFlags{Order: "desc"}},
		"--limit -1 -":         {words("-"), 1, sampleFlags{Limit: -1}},
		"--label a s":          {words("s"), 1, sampleFlags{Labels: words("a")}},
		"s --label a b -y f":   {words("s", "f"), 2, sampleFlags{Labels: words("a", "b"), Yes: true}},
		"--tools a b -- s -y":  {words("s", "-y"), 0, sampleFlags{Tools: words("a", "b")}},
		"--tools=a s -- -- -h": {words("s", "--", "-h"), 1, sampleFlags{Tools: words("a")}},
	} {
		var got parsed
		var err error
		got.args, got.dash, err = sample(&got.flags).Parse(strings.Fields(line))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v, want %+v", line, got, err, want)
		}
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for line, want := range map[string]string{
		"":              "missing SESSION",
		"--tools a s":   "missing SESSION: --tools takes every value after it",
		"s -name x":     "unknown flag -name",
		"s --name -y":   "--name needs a value",
		"s --name=":     "--name needs a value",
		"s --limit 0":   "--limit cannot be 0",
		"s --limit ten": "it takes a whole number",
		"s --order up":  "asc or desc",
	} {
		_, _, err := sample(new(sampleFlags)).Parse(strings.Fields(line))
		if !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestExpect(t *testing.T) {
	for line, want := range map[string]Expectation{
		"":            {Argument: "SESSION"},
		"-y --name=x": {Argument: "SESSION"},
		"--label a":   {Argument: "SESSION"},
		"s --label a": {Flag: "label"},
		"-n":          {Flag: "name"},
		"--order":     {Flag: "order", Choices: words("asc", "desc")},
		"s a b":       {Argument: "FILE"},
		"-- -n":       {Argument: "FILE", FlagsEnded: true},
	} {
		if got := sample(new(sampleFlags)).Expect(strings.Fields(line)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}

// A word that completion offers as an argument must be parsed as one, and no other.
func FuzzExpectAgreesWithParse(f *testing.F) {
	for _, line := range []string{"s", "s --label a", "--label a", "s -n", "s --tools a -y", "s -- -n",
		"s -=", "s -é"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		before := strings.Fields(line)
		expected := sample(new(sampleFlags)).Expect(before)
		args, _, err := sample(new(sampleFlags)).Parse(append(before, "a word"))
		if err == nil && slices.Contains(args, "a word") != (expected.Argument != "") {
			t.Errorf("%q: expected %+v, and parsed %q", line, expected, args)
		}
	})
}

func TestDuration(t *testing.T) {
	for written, want := range map[string]time.Duration{
		`"1h30m"`: 90 * time.Minute, `"2 Weeks"`: 14 * day, `"1.5s"`: 1500 * time.Millisecond,
		`"5m5m"`: 10 * time.Minute,
		`90`:     90 * time.Second, `0`: 0, `null`: 0, `-1`: -1, `"off"`: -1,
	} {
		var got Duration
		if err := json.Unmarshal([]byte(written), &got); err != nil || got != Duration(want) {
			t.Errorf("%s: got %v and %v, want %v", written, got, err, want)
		}
	}
	for _, written := range []string{"", "30", "m", "-2s", "1h30", "1 month", "1.2.3s", "99999w"} {
		if got, err := ParseDuration(written); err == nil {
			t.Errorf("%q was read as %v", written, got)
		}
	}
}

func TestReadRequest(t *testing.T) {
	var request struct {
		Version int    `json:"version"`
		Model   string `json:"model"`
	}
	if err := ReadRequest(strings.NewReader("\uFEFF{\"model\":\"m\"}\r\n"), &request); err != nil ||
		request.Model != "m" {
		t.Errorf("got %+v and %v", request, err)
	}
	for input, want := range map[string]string{
		"{\n,}":               "line 2: not valid JSON",
		"[]":                  "must be a JSON object",
		`{"modle":"m"}`:       `unknown key "modle"`,
		`{"model":1}`:         "model must be a string",
		`{"version":2,"x":1}`: "version 2 is newer",
	} {
		err := ReadRequest(strings.NewReader(input), &request)
		if !fault.Is(err, fault.InvalidInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", input, err, want)
		}
	}
}

func TestRunGivesEachEndingItsExit(t *testing.T) {
	for _, c := range []struct {
		program func() error
		exit    int
		logs    bool
	}{
		{func() error { return nil }, 0, false},
		{func() error { return fault.Exit(42) }, 42, false},
		{func() error { return fmt.Errorf("write: %w", syscall.EPIPE) }, 141, false},
		{func() error { return fault.Errorf(fault.Timeout, "late") }, 6, true},
		{func() error { return &fault.Error{Msg: "no exit"} }, 1, true},
		{func() error { panic("a bug") }, 1, true},
	} {
		var out strings.Builder
		exit := Run(func(log *fault.Log) error {
			log.Out = &out
			return c.program()
		})
		if exit != c.exit || (out.Len() > 0) != c.logs {
			t.Errorf("got exit %d and %q, want exit %d", exit, &out, c.exit)
		}
	}
}
