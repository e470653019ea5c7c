package jq

import (
	"slices"

	"github.com/itchyny/gojq"
)

// need is how much of a value a query looks at. nil is its surface: a scalar's
// value or a container's type. That is enough for a value that is only printed,
// because an untouched container is printed from its source text.
type need struct {
	whole    bool
	fields   map[string]*need
	each     *need // of every item or field, if iterates
	iterates bool
}

var everything = &need{whole: true}

func field(name string, inner *need) *need { return &need{fields: map[string]*need{name: inner}} }

func each(inner *need) *need { return &need{each: inner, iterates: true} }

// union is what satisfies both needs.
func union(a, b *need) *need {
	switch {
	case a == nil || b != nil && b.whole:
		return b
	case b == nil || a.whole:
		return a
	}
	both := &need{fields: map[string]*need{}, each: union(a.each, b.each), iterates: a.iterates || b.iterates}
	for _, side := range []*need{a, b} {
		for name, inner := range side.fields {
			both.fields[name] = union(both.fields[name], inner)
		}
	}
	return both
}

// member returns the need of one field, and whether it is looked at at all.
func (n *need) member(name []byte) (*need, bool) {
	if n.whole {
		return n, true
	}
	inner, named := n.fields[string(name)]
	return union(inner, n.each), named || n.iterates
}

// inside returns how much is needed of the values that go into a new container, when out is needed of the container.
func inside(out *need) *need {
	if out == nil {
		return nil
	}
	return everything
}

// demand returns how much of its input q needs when out is needed of its output.
// Whatever it does not know is taken to need everything.
func demand(q *gojq.Query, out *need) *need {
	switch {
	case q == nil:
		return out
	case len(q.FuncDefs) > 0 || len(q.Imports) > 0:
		return everything
	case q.Term != nil:
		return demandTerm(q.Term, out)
	case len(q.Patterns) > 0:
		return everything
	}
	switch q.Op {
	case gojq.OpPipe:
		return demand(q.Left, demand(q.Right, out))
	case gojq.OpComma, gojq.OpAlt:
		return union(demand(q.Left, out), demand(q.Right, out))
	case gojq.OpAnd, gojq.OpOr:
		return union(demand(q.Left, nil), demand(q.Right, nil))
	case gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe,
		gojq.OpAdd, gojq.OpSub, gojq.OpMul, gojq.OpDiv, gojq.OpMod:
		return union(demand(q.Left, everything), demand(q.Right, everything))
	}
	return everything
}

func demandTerm(t *gojq.Term, out *need) *need {
	for _, suffix := range slices.Backward(t.SuffixList) {
		known := true
		if suffix.Index != nil {
			out, known = demandIndex(suffix.Index, out)
		} else if suffix.Iter {
			out = each(out)
		}
		if !known { // a computed index reads the term's input too
			return everything
		}
	}
	switch t.Type {
	case gojq.TermTypeIdentity:
		return out
	case gojq.TermTypeIndex:
		needed, _ := demandIndex(t.Index, out)
		return needed
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return nil
	case gojq.TermTypeString:
		return demandAll(t.Str.Queries, everything)
	case gojq.TermTypeQuery:
		return demand(t.Query, out)
	case gojq.TermTypeArray:
		return demand(t.Array.Query, inside(out))
	case gojq.TermTypeObject:
		return demandObject(t.Object, inside(out))
	case gojq.TermTypeIf:
		needed := union(demand(t.If.Cond, nil), union(demand(t.If.Then, out), demand(t.If.Else, out)))
		for _, branch := range t.If.Elif {
			needed = union(needed, union(demand(branch.Cond, nil), demand(branch.Then, out)))
		}
		return needed
	case gojq.TermTypeFunc:
		return demandFunc(t.Func, out)
	}
	return everything
}

func demandIndex(index *gojq.Index, out *need) (needed *need, known bool) {
	switch {
	case index.Name != "":
		return field(index.Name, out), true
	case index.Str != nil && index.Str.Queries == nil:
		return field(index.Str.Str, out), true
	case !index.IsSlice && isNumber(index.Start):
		return each(out), true
	}
	return everything, false
}

func isNumber(q *gojq.Query) bool {
	return q != nil && q.Term != nil && q.Term.Type == gojq.TermTypeNumber && len(q.Term.SuffixList) == 0
}

func demandObject(object *gojq.Object, out *need) (needed *need) {
	for _, pair := range object.KeyVals {
		switch {
		case pair.Key == "" || pair.Key[0] == '$':
			return everything
		case pair.Val == nil:
			needed = union(needed, field(pair.Key, out))
		default:
			needed = union(needed, demand(pair.Val, out))
		}
	}
	return needed
}

func demandFunc(f *gojq.Func, out *need) *need {
	switch {
	case len(f.Args) == 0 && (f.Name == "not" || f.Name == "type" || f.Name == "empty"):
		return nil
	case len(f.Args) == 0 && f.Name == "length":
		return each(nil)
	case len(f.Args) == 1 && f.Name == "select":
		return union(out, demand(f.Args[0], nil))
	case len(f.Args) == 1 && f.Name == "map":
		return each(demand(f.Args[0], inside(out)))
	}
	return everything
}

func demandAll(queries []*gojq.Query, out *need) (needed *need) {
	for _, q := range queries {
		needed = union(needed, demand(q, out))
	}
	return needed
}
