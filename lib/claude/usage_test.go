package claude

import (
	"reflect"
	"testing"

	"perclst/lib/event"
	"perclst/lib/jsonscan"
)

func TestUsageOfACallWithSeveralPasses(t *testing.T) {
	const top = `{"input_tokens":30,"output_tokens":5,"cache_read_input_tokens":200,"iterations":`
	const first = `{"type":"message","input_tokens":10,"output_tokens":2,"cache_read_input_tokens":100}`
	const last = `{"type":"message","model":null,"input_tokens":20,"output_tokens":3,"cache_read_input_tokens":100}`
	own := event.Tokens{Input: 30, Output: 5, CacheRead: 200}
	for text, want := range map[string]CallUsage{
		``:                                    {},
		`null`:                                {},
		`{"cache_creation_input_tokens":7}`:   {Own: event.Tokens{CacheCreation: 7}, Context: 7},
		top + `null}`:                         {Own: own, Context: 230},
		top + `[]}`:                           {Own: own, Context: 230},
		top + `[1,null,{"type":"message"}]}`:  {Own: own, Context: 230},
		top + `[` + first + `,` + last + `]}`: {Own: own, Context: 120},
		top + `[` + first + `,{"type":"advisor_message","model":"big","input_tokens":900},` + last + `]}`: {
			Own: own, Context: 120, Others: []Pass{{"big", event.Tokens{Input: 900}}},
		},
		top + `[` + first + `,` + last + `,{"type":"compaction","output_tokens":8,"input_tokens":4}]}`: {
			Own: own, Context: 120, Others: []Pass{{"", event.Tokens{Input: 4, Output: 8}}},
		},
		top + `[{"type":"message","model":"a","input_tokens":9},` +
			`{"type":"fallback_message","model":"b","input_tokens":21}]}`: {
			Own: event.Tokens{Input: 21}, Context: 21, Others: []Pass{{"a", event.Tokens{Input: 9}}},
		},
	} {
		scanner := jsonscan.New([]byte(text))
		if got := ReadUsage(&scanner); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngot  %+v\nwant %+v", text, got, want)
		}
		if got := ContextOf([]byte(text)); got != want.Context {
			t.Errorf("%s: the context is %d, not %d", text, got, want.Context)
		}
	}
}
