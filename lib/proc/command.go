package proc

import (
	"context"
	"io"
	"os"
	"sync"
)

// Command describes a process to start: claude, a script, a check or the plumbing that runs one.
type Command struct {
	Path string
	Args []string // without the program's name
	Dir  string
	Env  []string // added to this process's environment
	// Owner is the run that it belongs to. Without one it is a person's own program: it does not
	// count as inside a run, and what it starts is left alone.
	Owner *Owner
	// Foreground leaves it in this process's session and group, where it has the terminal and gets Ctrl-C.
	// Otherwise it gets a session of its own, and signals go to its whole group.
	Foreground bool
	// Sandbox confines it, unless it is nil. What a confined process starts is never kept.
	Sandbox *Sandbox

	Stdin  *os.File
	Stdout *os.File // nil makes it Child.Output
	Stderr io.Writer
	Files  []*os.File // descriptors 3 and up

	// neverRan, if set, tells a failure of the sandbox's wrapper from one of the program.
	neverRan func() bool
}

// Owner is a run, to which processes belong. What they start lives until End, or until this process dies.
type Owner struct {
	keep bool

	mu       sync.Mutex
	children map[*Child]bool // those that run, or have left something running
}

// NewOwner returns an owner with no processes. With keep, what they leave running is never ended.
func NewOwner(keep bool) *Owner { return &Owner{keep: keep, children: map[*Child]bool{}} }

// End ends the run's processes, and waits until they are gone.
func (o *Owner) End() {
	var ending sync.WaitGroup
	o.mu.Lock()
	for child := range o.children {
		ending.Go(child.End)
	}
	o.mu.Unlock()
	ending.Wait()
}

func (o *Owner) add(child *Child) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.children[child] = true
	go func() {
		<-child.gone
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.children, child)
	}()
}

type ownerKey struct{}

// WithOwner returns a context for the steps of a longer run, whose processes last until all of it is over.
func WithOwner(ctx context.Context, owner *Owner) context.Context {
	return context.WithValue(ctx, ownerKey{}, owner)
}

// OwnerOf returns what WithOwner was given, or nil.
func OwnerOf(ctx context.Context) *Owner {
	owner, _ := ctx.Value(ownerKey{}).(*Owner)
	return owner
}
