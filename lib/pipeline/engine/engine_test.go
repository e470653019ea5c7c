package engine

import (
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
)

const (
	completed   = event.Completed
	failed      = event.Failed
	interrupted = event.Interrupted
	pending     = event.Pending
	skipped     = event.Skipped
)

const threeScripts = `
- {type: script, command: a}
- {type: script, command: b}
- {type: script, command: c}`

const fixAndCheck = `
- {type: script, name: setup, command: setup}
- {type: agent, name: fix, task: fix it}
- {type: agent, task: tidy it}
- {type: script, command: check, rejected: {to: fix, max_retries: 2}}
- {type: script, command: ship}`

func TestTasksRunInOrderAndPassOnTheirOutput(t *testing.T) {
	inWorld(t, `
- {type: script, name: list, command: list}
- {type: pipeline, done: true, tasks: [{type: script, command: never}]}
- {type: pipeline, tasks: [{type: agent, task: "plan ${{ vars.goal }} for ${{ tasks.list.output }}"}]}`,
		func(w *world) {
			w.steps["list"] = []step{{output: "two files\n", takes: time.Second}}
			w.steps["plan"] = []step{{output: "a plan", cost: 0.25}}
			result := w.passes()
			w.ran("list", "plan")
			w.hasStatuses(result.Tasks, completed, skipped, skipped, completed, completed)
			equal(w, w.agents[0].Prompt, "plan the goal for two files")
			equal(w, result.Content, "a plan")
			equal(w, result.CostUSD, 0.25)
			equal(w, result.Tasks[0].DurationMS, 1000)

			type happening struct {
				task string
				what event.Type
			}
			var got []happening
			for _, e := range w.events {
				got = append(got, happening{e.Task, e.Type})
			}
			equal(w, got, []happening{
				{"1", event.TaskStarted}, {"1", event.TaskFinished}, {"3", event.TaskStarted},
				{"3.1", event.TaskStarted}, {"3.1", event.Cost}, {"3.1", event.TaskFinished}, {"3", event.TaskFinished},
			})
		})
}

func TestJobsLimitAllGroupsTogether(t *testing.T) {
	const pair = `{type: parallel, tasks: [{type: script, command: a}, {type: agent, task: a}]}`
	for jobs, want := range map[int]time.Duration{1: 6 * time.Second, 2: 3 * time.Second, 6: time.Second} {
		inWorld(t, "- {type: parallel, tasks: ["+pair+","+pair+","+pair+"]}", func(w *world) {
			w.options.Jobs = jobs
			w.steps["a"] = []step{{takes: time.Second}}
			equal(w, w.passes().DurationMS, want.Milliseconds())
			equal(w, len(w.order), 6)
		})
	}
}

func TestAFailedBranchStopsTheOthersAndTheyContinue(t *testing.T) {
	inWorld(t, `
- {type: parallel, tasks: [{type: script, command: quick}, {type: script, command: bad}, {type: agent, task: slow}]}
- {type: script, command: after}`, func(w *world) {
		w.steps["bad"] = []step{{takes: time.Millisecond, exit: 1}, {takes: time.Millisecond}}
		w.steps["slow"] = []step{{takes: time.Minute}}
		result := w.fails(fault.TaskFailed)
		w.hasStatuses(result.Tasks, failed, completed, failed, interrupted, pending)
		equal(w, result.DurationMS, 1)

		w.passes()
		equal(w, w.starts, map[string]time.Duration{"bad": 0, "slow": 0, "after": time.Minute})
		equal(w, w.resumed, []string{"session of slow"})
	})
}

func TestARetryGivesFeedbackToTheFirstAgent(t *testing.T) {
	inWorld(t, fixAndCheck, func(w *world) {
		w.steps["check"] = []step{{exit: 1, output: "first error"}, {exit: 2, output: "second error"}, {}}
		result := w.passes()
		w.ran("setup", "fix", "tidy", "check", "fix", "tidy", "check", "fix", "tidy", "check", "ship")
		w.contains(w.agents[2].Prompt, "fix it\n\n[Retry 1]", "exit status 1", "first error")
		w.contains(w.agents[4].Prompt, "[Retry 2]", "second error", "change your approach")
		equal(w, w.agents[3].Prompt, "tidy it")
		firstLog := strings.Replace(result.Tasks[3].Log, "4-3.log", "4-1.log", 1)
		equal(w, w.agents[2].Granted, []string{claude.FileRule(false, firstLog)})
		equal(w, result.Tasks[1].Feedback, "")
	})
}

func TestRetriesRunOutAndAreRenewedByContinuing(t *testing.T) {
	inWorld(t, fixAndCheck, func(w *world) {
		w.steps["check"] = []step{{exit: 1}, {exit: 1}, {exit: 1}, {exit: 1}, {}}
		equal(w, w.fails(fault.RetriesExhausted).Tasks[3].Attempts, 3)
		equal(w, w.passes().Tasks[3].Attempts, 5)
		w.ran("check", "fix", "tidy", "check", "ship")
	})
}

func TestFeedbackOutlivesAFailedAgent(t *testing.T) {
	inWorld(t, fixAndCheck, func(w *world) {
		w.steps["check"] = []step{{exit: 1, output: "the error"}, {}}
		w.steps["fix"] = []step{{}, {failure: fault.Errorf(fault.RateLimited, "later")}, {}}
		w.fails(fault.RateLimited)
		w.passes()
		w.ran("fix", "tidy", "check", "ship")
		w.contains(w.agents[0].Prompt, "[Retry 1]", "the error")
	})
}

func TestRetriesThatChangeNothingStop(t *testing.T) {
	inWorld(t, strings.Replace(fixAndCheck, "max_retries: 2", "max_retries: 9", 1), func(w *world) {
		w.steps["check"] = []step{{exit: 1, output: "A"}, {exit: 1, output: "B in 1s"}, {exit: 1, output: "B in 2s"}}
		equal(w, w.fails(fault.NoProgress).Tasks[3].Attempts, 4)
	})
}

func TestAReviewerNeedsAVerdict(t *testing.T) {
	inWorld(t, `
- {type: agent, name: fix, task: fix it}
- {type: agent, task: review it, rejected: {to: fix}}`, func(w *world) {
		w.steps["fix"] = []step{{output: "fixed"}}
		w.steps["review"] = []step{
			{verdict: `{"approved":false,"feedback":"add a test"}`},
			{output: "Looks good!"},
			{verdict: `{"approved":true,"feedback":"fine"}`},
		}
		w.fails(fault.AgentFailed)
		w.contains(w.agents[2].Prompt, "A reviewer rejected", "add a test")
		result := w.passes()
		w.ran("review")
		equal(w, result.Content, "fixed")
		equal(w, result.Tasks[1].Review, "fine")
	})
}

func TestHowAScriptsFailureEndsTheRun(t *testing.T) {
	const timeout = "timeout: 1s"
	tooSlow := step{takes: time.Minute}
	for _, c := range []struct {
		keys     string
		does     step
		code     fault.Code
		attempts int
	}{
		{"", step{exit: 1}, fault.TaskFailed, 1},
		{"allow_failure: true", step{exit: 1}, "", 1},
		{"rejected: {to: a}", step{exit: 1}, fault.RetriesExhausted, 2},
		{"rejected: {to: a, max_retries: 0}", step{exit: 1}, fault.RetriesExhausted, 1},
		{"rejected: {to: a}, allow_failure: true", step{exit: 1}, "", 2},
		{"rejected: {to: a}, allow_failure: true", step{exit: 128 + int(syscall.SIGKILL)}, fault.TaskFailed, 1},
		{"allow_failure: true", step{exit: 128 + int(syscall.SIGPIPE)}, "", 1},
		{timeout, tooSlow, fault.Timeout, 1},
		{timeout + ", allow_failure: true", tooSlow, "", 1},
		{timeout + ", rejected: {to: a}", tooSlow, fault.RetriesExhausted, 2},
	} {
		t.Run(c.keys, func(t *testing.T) {
			tasks := "- {type: script, name: a, command: a}\n- {type: script, command: b, " + c.keys + "}"
			inWorld(t, tasks, func(w *world) {
				w.steps["b"] = []step{c.does}
				script := w.runUntil(w.Context(), c.code).Tasks[1]
				equal(w, script.Status, failed)
				equal(w, script.Attempts, c.attempts)
				equal(w, script.Tolerated, c.code == "")
			})
		})
	}
}

func TestAnInterruptedRunContinues(t *testing.T) {
	inWorld(t, threeScripts, func(w *world) {
		w.steps["b"] = []step{{takes: time.Minute}}
		ctx, stop := context.WithCancelCause(w.Context())
		time.AfterFunc(time.Second, func() { stop(fault.Signalled(syscall.SIGINT)) })
		first := w.runUntil(ctx, fault.Interrupted)
		w.hasStatuses(first.Tasks, completed, interrupted, pending)

		second := w.passes()
		w.ran("b", "c")
		equal(w, second.RunID, first.RunID)
		equal(w, second.Tasks[1].DurationMS, (time.Minute + time.Second).Milliseconds())
	})
}

func TestTheRunsTimeoutIsNoAllowedFailure(t *testing.T) {
	const script = "- {type: script, command: a, timeout: 1h, allow_failure: true}\n"
	inWorld(t, script+script, func(w *world) {
		w.options.Limits.Timeout = cli.Duration(3 * time.Second)
		w.steps["a"] = []step{{takes: 2 * time.Second}}
		result := w.fails(fault.Timeout)
		w.hasStatuses(result.Tasks, completed, interrupted)
		w.contains(result.Tasks[1].Error, "limit timeout")
		equal(w, result.DurationMS, 3000)
	})
}

func TestAgentsShareOneBudget(t *testing.T) {
	inWorld(t, `
- {type: agent, task: a, max_cost: 0.5}
- {type: agent, task: b, max_cost: 5}
- {type: agent, task: c}
- {type: agent, task: d}`, func(w *world) {
		w.options.Limits.MaxCost = 1
		w.steps = map[string][]step{"a": {{cost: 0.25}}, "b": {{cost: 0.5}}, "c": {{cost: 0.25, takes: time.Minute}}}
		result := w.fails(fault.LimitReached)
		w.hasStatuses(result.Tasks, completed, completed, interrupted, pending)
		equal(w, result.CostUSD, 1)
		var given []config.Dollars
		for _, agent := range w.agents {
			given = append(given, agent.Limits.MaxCost)
		}
		equal(w, given, []config.Dollars{0.5, 0.75, 0.25})
	})
}

func TestABudgetThatTheLastTaskUsesUpStopsNothing(t *testing.T) {
	inWorld(t, "- {type: agent, task: a}", func(w *world) {
		w.options.Limits.MaxCost = 1
		w.steps["a"] = []step{{cost: 1}}
		w.hasStatuses(w.passes().Tasks, completed)
	})
}

func TestWhatStartsOver(t *testing.T) {
	for name, change := range map[string]func(*world){
		"--fresh":           func(w *world) { w.options.Fresh = true },
		"another directory": func(w *world) { w.env.Dir = w.TempDir() },
		"a success":         func(w *world) { w.passes() },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, threeScripts, func(w *world) {
				w.steps["b"] = []step{{exit: 1}, {}}
				first := w.fails(fault.TaskFailed)
				change(w)
				if w.passes().RunID == first.RunID {
					w.Error("the run was continued")
				}
				w.ran("a", "b", "c")
			})
		})
	}
}

func TestAKilledRunContinuesPastATornLine(t *testing.T) {
	inWorld(t, threeScripts, func(w *world) {
		killed, err := w.open()
		w.must(err)
		_, err = w.open()
		equal(w, fault.Is(err, fault.SessionBusy), true)
		_, err = killed.journal.file.WriteString(`{"id":"1","type":"script","status":"completed","attempts":1}
{"id":"2","type":"script","status":"active","attempts":1}
{"id":"2","type":"script","status":"completed","att`)
		w.must(err)
		killed.release()

		record := w.stored(killed.record.ID)
		equal(w, record.Status, interrupted)
		w.hasStatuses(record.Tasks, completed, interrupted, pending)
		w.passes()
		w.ran("b", "c")
	})
}

func TestARunThatCannotJournalStops(t *testing.T) {
	inWorld(t, threeScripts, func(w *world) {
		w.starts = map[string]time.Duration{}
		runner, err := w.open()
		w.must(err)
		result, _ := runner.Execute(w.Context(), func(Event) { runner.journal.file.Close() })
		equal(w, result.Status, failed)
		w.ran("a")
	})
}

// The journal must take instances that the file does not list, each at the price of one line.
func TestTheJournalGrowsByOneLineForEachChange(t *testing.T) {
	inWorld(t, threeScripts, func(w *world) {
		runner, err := w.open()
		w.must(err)
		defer runner.release()
		const count = 10_000
		tasks := make([]spec.Task, count)
		for i := range tasks {
			tasks[i] = runner.pipeline.Tasks[0]
		}
		for _, in := range instancesOf(tasks, "1[2].") {
			_, err := runner.journal.update(in, func(s *TaskState) { s.Status = completed })
			w.must(err)
		}
		lines, err := os.ReadFile(runner.folder.journal())
		w.must(err)
		equal(w, strings.Count(string(lines), "\n"), 3+count)
		equal(w, w.stored(runner.record.ID).Tasks[2+count],
			TaskState{ID: "1[2].10000", Kind: spec.KindScript, Title: "a", Status: completed})
	})
}
