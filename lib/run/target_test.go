package run

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"perclst/lib/event"
	"perclst/lib/fault"
)

// endJob ends a prepared job as if it had run.
func endJob(t *testing.T, job *Job, failure error) {
	result := new(event.Result)
	result.End(failure)
	check(t, job.log.End(result))
	job.claim.Release()
}

func TestFinderPrefersASessionToAPipelineRun(t *testing.T) {
	env := scratchEnv(t)
	job := startJob(t, env, Options{Name: "both"})
	abandoned := startJob(t, env, Options{})
	check(t, env.Store.Abandon(abandoned.Record))
	finder := Finder{Store: env.Store, Checkout: env.Config.Checkout, Pipeline: func(reference string) (string, error) {
		switch reference {
		case "both", "pipe":
			return "the-run", nil
		case "several":
			return "", fault.Errorf(fault.AmbiguousSession, "several runs")
		}
		return "", fault.Errorf(fault.NotFound, "no run")
	}}
	for reference, want := range map[string]string{
		"both": job.Record.ID, "pipe": "the-run", abandoned.Record.ID: abandoned.Record.ID,
	} {
		if got, err := finder.Find(reference); err != nil || got != TargetOf(env.Store, want) {
			t.Errorf("%s: got %s and %v", reference, got.ID, err)
		}
	}
	failures := map[string]fault.Code{"several": fault.AmbiguousSession, "none": fault.SessionNotFound}
	for reference, want := range failures {
		if _, err := finder.FindAll([]string{"both", reference}); !fault.Is(err, want) {
			t.Errorf("%s: got %v", reference, err)
		}
	}
}

func TestReaderGivesWholeLinesAndThenTheResult(t *testing.T) {
	env := scratchEnv(t)
	job := startJob(t, env, Options{})
	events, err := os.OpenFile(job.log.EventsPath(), os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	defer events.Close()
	reader, err := TargetOf(env.Store, job.Record.ID).Open(env.Log)
	check(t, err)
	defer reader.Close()
	var got []string
	collect := func(line []byte) error {
		got = append(got, string(line))
		return nil
	}

	_, err = events.WriteString("{\"n\":1}\n{\"torn\n{\"n\":")
	check(t, err)
	ended, err := reader.CatchUp(collect)
	if err != nil || ended || !slices.Equal(got, []string{"{\"n\":1}\n"}) {
		t.Fatalf("while it runs: got %q, ended %t, %v", got, ended, err)
	}

	_, err = events.WriteString("2}\n")
	check(t, err)
	endJob(t, job, fault.Errorf(fault.Timeout, "late"))
	check(t, reader.Follow(t.Context(), collect))
	if len(got) != 3 || got[1] != "{\"n\":2}\n" || !strings.Contains(got[2], `"code":"timeout"`) {
		t.Errorf("at its end: got %q", got)
	}

	if _, err := TargetOf(env.Store, "never").Open(env.Log); !fault.Is(err, fault.NotFound) {
		t.Errorf("without a log: %v", err)
	}
}

func TestWaitWaitsForAllAndEndsAsTheFirstFailure(t *testing.T) {
	env := scratchEnv(t)
	synctest.Test(t, func(t *testing.T) {
		var jobs []*Job
		var targets []Target
		for range 3 {
			job := startJob(t, env, Options{})
			jobs = append(jobs, job)
			targets = append(targets, TargetOf(env.Store, job.Record.ID))
		}
		var seen []Target
		note := func(target Target, _ []byte) error {
			seen = append(seen, target)
			return nil
		}

		impatient, cancel := context.WithTimeout(t.Context(), 10*PollTime)
		defer cancel()
		err := Wait(impatient, targets, env.Log, note, func() {})
		if !errors.Is(err, context.DeadlineExceeded) || seen != nil {
			t.Fatalf("while they run: saw %d, and got %v", len(seen), err)
		}

		endJob(t, jobs[0], nil)
		endJob(t, jobs[1], fault.Errorf(fault.Timeout, "late"))
		jobs[2].claim.Release() // as if it had been killed
		var warnings strings.Builder
		err = Wait(t.Context(), targets, &fault.Log{Out: &warnings}, note, func() {})
		if !fault.Is(err, fault.Timeout) || !slices.Equal(seen, targets) {
			t.Errorf("saw %d, and got %v", len(seen), err)
		}
		if !strings.Contains(warnings.String(), targets[2].Title()+": the run was killed") {
			t.Errorf("the warnings are %s", &warnings)
		}
	})
}

func TestStopOfAnEndedRunIsNoFailure(t *testing.T) {
	env := scratchEnv(t)
	job := startJob(t, env, Options{})
	endJob(t, job, nil)
	got, err := Stop(t.Context(), []Target{TargetOf(env.Store, job.Record.ID)})
	if err != nil || !reflect.DeepEqual(got, []Stopped{{ID: job.Record.ID}}) {
		t.Errorf("got %+v and %v", got, err)
	}
}
