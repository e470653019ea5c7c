package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"perclst/lib/fault"
	"perclst/lib/text"
)

const maxProblems = 20

// problems collects what is wrong with a pipeline, so that one error can tell all of it.
type problems struct{ found []string }

// fail notes a problem. A format may end in "; %s" for a suggestion that can be empty.
func (p *problems) fail(where, format string, args ...any) {
	problem := strings.TrimSuffix(where+": "+fmt.Sprintf(format, args...), "; ")
	if !p.full() && !slices.Contains(p.found, problem) {
		p.found = append(p.found, problem)
	}
}

// full reports whether it is no use looking for more.
func (p *problems) full() bool { return len(p.found) >= maxProblems }

func (p *problems) err() error {
	if len(p.found) == 0 {
		return nil
	}
	return fault.Errorf(fault.InvalidPipeline, "%s", strings.Join(p.found, "\n"))
}

// suggestKey proposes the key of known that is nearest to a mistyped one.
func suggestKey[V any](mistyped string, known map[string]V) string {
	return text.Suggest(mistyped, slices.Sorted(maps.Keys(known)))
}
