package spec

import (
	"strings"
	"testing"
)

func TestRequiredVars(t *testing.T) {
	for command, want := range map[string]string{
		`sh -c "$V_a"`:                                    "a",
		`echo ${V_a} ${#V_b} ${V_c%x} ${V_d:?}`:           "a b c d",
		`echo ${V_a:-d} ${V_b-} ${V_c:+-x $V_c}`:          "",
		`echo ${V_a:-d} $V_a`:                             "a",
		`: ${V_a:=d}; echo $V_a`:                          "",
		`echo '$V_a' \$V_b # $V_c`:                        "",
		`sh -c 'echo $V_a' '$V_b'`:                        "a",
		`timeout 5 /bin/bash -ec "echo \$V_a"`:            "a",
		`eval 'echo $V_a'`:                                "a",
		`V_a=1 sh -c 'echo $V_a'`:                         "",
		`env V_a=1 sh -c 'echo $V_a'`:                     "",
		"cat <<E\n$V_a\nE":                                "a",
		"cat <<'E'\n$V_a\nE":                              "",
		"sh <<'E'\necho $V_a\nE":                          "a",
		`V_a=1; export V_b=2; echo $V_a $V_b`:             "",
		`[ -z "${V_a:-}" ] || echo $V_a`:                  "",
		`V_a=$V_a/x`:                                      "a",
		`echo $V_a; V_a=1`:                                "a",
		`read V_a; for V_b in 1; do echo $V_a $V_b; done`: "",
		`echo $((V_a + 1)) $(echo $V_b)`:                  "a b",
		"echo $V_a ${V_b:-x}\nif":                         "a",
	} {
		got := strings.Join(requiredVars(strings.ReplaceAll(command, "V_", VarPrefix)), " ")
		if got != want {
			t.Errorf("%q needs %q, want %q", command, got, want)
		}
	}
}

func TestOnlyScriptsThatMayRunNeedTheirVariables(t *testing.T) {
	t.Setenv(VarPrefix+"inherited", "1")
	const done = "{type: script, name: a, command: echo $PERCLST_VAR_x, done: true}"
	for tasks, refused := range map[string]bool{
		"{type: script, command: echo $PERCLST_VAR_goal $PERCLST_VAR_inherited}":  false,
		"{type: parallel, tasks: [{type: script, command: echo $PERCLST_VAR_x}]}": true,
		done: false,
		done + ", {type: script, command: x, rejected: {to: a}}":             true,
		done + ", {type: script, command: x, rejected: {to: a}, done: true}": false,
	} {
		_, err := load(t, "p.yaml", "tasks: ["+tasks+"]")
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "needs --var x=VALUE") {
			t.Errorf("%s: %v", tasks, err)
		}
	}
}
