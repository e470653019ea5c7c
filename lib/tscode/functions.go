package tscode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// Function is something that a test can call. What is nested in it counts as part of it.
type Function struct {
	Name, Class string
	Complexity  int      // cyclomatic
	Modules     []string // the imported ones that it uses
}

type collector struct {
	source    string
	imports   map[string]string // local name to module
	functions []Function
}

// Functions lists the functions, arrow functions and methods of a file, in order.
func Functions(name, source string) ([]Function, error) {
	tree, err := parseSource(name, source)
	if err != nil {
		return nil, err
	}
	c := &collector{source: source, imports: map[string]string{}}
	for _, statement := range tree.List {
		c.noteImports(statement)
	}
	c.statements(tree.List, "")
	return c.functions, nil
}

func (c *collector) noteImports(statement js.IStmt) {
	switch s := statement.(type) {
	case *js.ImportStmt:
		c.imports[string(s.Default)] = unquote(s.Module)
		for _, alias := range s.List {
			c.imports[string(alias.Binding)] = unquote(s.Module)
		}
	case *js.VarDecl:
		for _, declared := range s.List {
			value := declared.Default
			if member, ok := value.(*js.DotExpr); ok {
				value = member.X
			}
			if module := loaded(value); module != "" {
				js.Walk(visitor(func(n js.INode) {
					if local, ok := n.(*js.Var); ok {
						c.imports[string(local.Name())] = module
					}
				}), declared.Binding)
			}
		}
	}
}

// loaded returns the module of require("m") or import("m").
func loaded(n js.INode) string {
	if call, ok := n.(*js.CallExpr); ok && len(call.Args.List) > 0 {
		_, chained := call.X.(*js.CallExpr)
		if !chained && (nameOf(call.X) == "require" || nameOf(call.X) == "import") {
			return stringOf(call.Args.List[0].Value)
		}
	}
	return ""
}

func (c *collector) statements(list []js.IStmt, owner string) {
	for _, statement := range list {
		switch s := statement.(type) {
		case *js.ExportStmt:
			c.value(s.Decl, "", owner)
		case *js.ExprStmt:
			c.expression(s.Value, owner)
		case js.IExpr:
			c.value(s, "", owner)
		}
	}
}

// expression finds what is assigned to exports, a prototype or a namespace.
func (c *collector) expression(e js.IExpr, owner string) {
	switch e := e.(type) {
	case *js.BinaryExpr:
		if e.Op == js.EqToken {
			holder, name := assignedName(e.X)
			c.value(e.Y, name, cmp.Or(owner, holder))
		}
	case *js.CallExpr: // a namespace becomes ((N) => {…})(N || (N = {}))
		if group, ok := e.X.(*js.GroupExpr); ok && len(e.Args.List) == 1 {
			body, isArrow := group.X.(*js.ArrowFunc)
			if argument, ok := e.Args.List[0].Value.(*js.BinaryExpr); ok && isArrow {
				c.statements(body.Body.List, nameOf(argument.X))
			}
		}
	}
}

// assignedName splits a target such as Stack.prototype.push into Stack and push.
func assignedName(target js.IExpr) (holder, name string) {
	path := slices.DeleteFunc(strings.Split(nameOf(target), "."), func(part string) bool {
		return part == "module" || part == "exports" || part == "prototype"
	})
	if len(path) == 0 {
		return "", ""
	}
	return strings.Join(path[:len(path)-1], "."), path[len(path)-1]
}

// isGenerated reports whether a name is one of esbuild's own helpers, which are not in the source.
func (c *collector) isGenerated(name string) bool {
	return strings.HasPrefix(name, "__") && !strings.Contains(c.source, name)
}

// value records e if it is a function, or the functions that it holds. name is what it is assigned to.
func (c *collector) value(e js.IExpr, name, owner string) {
	own := func(v *js.Var) string {
		if name == "" && v != nil {
			return string(v.Name())
		}
		return name
	}
	switch e := e.(type) {
	case *js.VarDecl:
		for _, declared := range e.List {
			if v, ok := declared.Binding.(*js.Var); ok && !c.isGenerated(string(v.Name())) {
				c.value(declared.Default, string(v.Name()), owner)
			}
		}
	case *js.FuncDecl:
		c.add(e, own(e.Name), owner)
	case *js.ArrowFunc, *js.MethodDecl:
		c.add(e, name, owner)
	case *js.GroupExpr:
		c.value(e.X, name, owner)
	case *js.CallExpr:
		// A function may be wrapped, as in memo(() => …) or debounce(function () {…}).
		callee := strings.TrimPrefix(nameOf(e.X), "React.")
		if !strings.Contains(callee, ".") && !strings.HasPrefix(callee, "__") && len(e.Args.List) > 0 {
			if _, isOptions := e.Args.List[0].Value.(*js.ObjectExpr); !isOptions {
				c.value(e.Args.List[0].Value, name, owner)
			}
		}
	case *js.ClassDecl:
		for _, member := range e.List {
			if member.Method != nil {
				c.value(member.Method, memberName(member.Method.Name), cmp.Or(own(e.Name), "default"))
			} else if _, isObject := member.Init.(*js.ObjectExpr); !isObject {
				c.value(member.Init, memberName(member.Name), cmp.Or(own(e.Name), "default"))
			}
		}
	case *js.ObjectExpr:
		for _, property := range e.List {
			if method, ok := property.Value.(*js.MethodDecl); ok {
				c.value(method, memberName(method.Name), cmp.Or(name, owner))
			} else if property.Name != nil {
				key := memberName(js.ClassElementName{PropertyName: *property.Name})
				c.value(property.Value, key, cmp.Or(name, owner))
			}
		}
	}
}

func memberName(name js.ClassElementName) string {
	switch {
	case name.Private != nil:
		return string(name.Private.Name())
	case name.Computed != nil:
		return "[" + nameOf(name.Computed) + "]"
	}
	return unquote(name.Literal.Data)
}

func (c *collector) add(body js.INode, name, owner string) {
	f := Function{Name: cmp.Or(name, "default"), Class: owner, Complexity: 1, Modules: []string{}}
	js.Walk(visitor(func(n js.INode) {
		module := loaded(n)
		switch n := n.(type) {
		case *js.IfStmt, *js.CondExpr, *js.ForStmt, *js.ForInStmt, *js.ForOfStmt, *js.WhileStmt, *js.DoWhileStmt:
			f.Complexity++
		case *js.CaseClause:
			if n.Cond != nil {
				f.Complexity++
			}
		case *js.TryStmt:
			if n.Catch != nil {
				f.Complexity++
			}
		case *js.BinaryExpr:
			if n.Op == js.AndToken || n.Op == js.OrToken || n.Op == js.NullishToken {
				f.Complexity++
			}
		case *js.Var:
			module = c.imports[string(n.Name())]
		}
		if module != "" && !slices.Contains(f.Modules, module) {
			f.Modules = append(f.Modules, module)
		}
	}), body)
	slices.Sort(f.Modules)
	// A constructor with no branch needs no test of its own, since every other test runs it.
	if name != "constructor" || f.Complexity > 1 {
		c.functions = append(c.functions, f)
	}
}

// TestTitles lists the titles of the suites and tests in a test file.
func TestTitles(name, source string) (titles []string, err error) {
	tree, err := parseSource(name, source)
	if err != nil {
		return nil, err
	}
	js.Walk(visitor(func(n js.INode) {
		call, ok := n.(*js.CallExpr)
		if !ok || len(call.Args.List) < 2 {
			return
		}
		callee, how, _ := strings.Cut(nameOf(call.X), ".")
		if how != "skip" && how != "todo" && slices.Contains([]string{"describe", "suite", "it", "test"}, callee) {
			title := call.Args.List[0].Value
			titles = append(titles, cmp.Or(stringOf(title), nameOf(title)))
		}
	}), tree)
	return titles, nil
}
