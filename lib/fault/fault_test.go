package fault

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"syscall"
	"testing"
)

func TestEachCodeHasItsExit(t *testing.T) {
	for code, exit := range map[Code]int{
		AgentFailed: 1, "unheard_of": 1, Usage: 2, SessionNotFound: 3, SessionBusy: 4, NoTerminal: 5,
		Timeout: 6, RateLimited: 7, Overloaded: 7, Billing: 8, CommandMissing: 127,
	} {
		want := &Error{Msg: "no 1", Exit: exit, Code: code, Retryable: exit == 7}
		if got := Errorf(code, "no %d", 1); !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
	if got := Signalled(syscall.SIGTERM); got.Exit != 143 || got.Code != Interrupted {
		t.Errorf("SIGTERM gives %#v", got)
	}
}

func TestWrappingKeepsTheCodeAndLeavesTheCauseAlone(t *testing.T) {
	cause := Errorf(NameTaken, "taken").WithHint("rename it")
	wrapped := fmt.Errorf("task 1: %w", cause)
	want := &Error{Msg: "task 1: taken", Exit: 4, Code: NameTaken, Hint: "rename it"}
	if got := AsError(wrapped); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
	if cause.Msg != "taken" {
		t.Errorf("the cause became %q", cause.Msg)
	}
	if !Is(wrapped, NameTaken) || Is(wrapped, Conflict) || Is(nil, Failed) {
		t.Error("Is does not go by the code")
	}
	want = &Error{Msg: "100%", Exit: 1, Code: Failed}
	if got := AsError(errors.New("100%")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestLogDropsRepeatedWarningsAndEscapesSentences(t *testing.T) {
	for plain, want := range map[bool]string{
		false: `{"status":"warning","warning":"a\u001b","code":"w"}
{"status":"notice","notice":"b","code":"n"}
{"status":"notice","notice":"b","code":"n"}
{"status":"error","error":"c","exit_code":2,"code":"usage","retryable":false,"hint":"d"}
`,
		true: "warning: a\\x1b\nb\nb\nerror: c\nhint: d\n",
	} {
		var out strings.Builder
		log := &Log{Out: &out, Plain: plain}
		for range 2 {
			log.Warn("w", "a\x1b")
			log.Notice("n", "b")
		}
		log.Fail(Errorf(Usage, "c").WithHint("d"))
		if out.String() != want {
			t.Errorf("got\n%swant\n%s", &out, want)
		}
	}
}
