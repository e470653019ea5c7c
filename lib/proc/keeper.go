package proc

import (
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keeperName is the name under which this program runs as a keeper. It leaves out "perclst", so that
// whoever kills perclst by name leaves the keepers to clear up.
const keeperName = "run-keeper"

// A keeper's descriptors.
const (
	ordersDescriptor = 3 + iota
	reportsDescriptor
	firstChildDescriptor
)

// lastWords is how long a child has to stop when its orders end. perclst-spawn needs it to stop claude in good order.
const lastWords = 4 * Grace

// Every program that starts children is its own keeper, so there is no other binary to install or to mismatch.
func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		if keep() != nil {
			os.Exit(1)
		}
		syscall.Exit(0) // without the hooks of a test binary
	}
}

// launch is a keeper's first order.
type launch struct {
	Argv       []byte // separated by NULs; JSON's strings would alter what is not UTF-8
	Mark       string
	Files      int
	Foreground bool
	Keep       bool
	Wrapped    bool // the child only waits for the real program
}

type order struct{ Signal syscall.Signal }

// report is sent twice: when the child has started or could not, and when it has exited.
type report struct {
	Child  process
	Errno  syscall.Errno
	Status syscall.WaitStatus
}

// keeper is the parent of one child. It stays while anything that the child started is running, and ends all of
// that when its orders end. They come through a pipe, so they also end when their sender is killed.
type keeper struct {
	launch
	reports *json.Encoder
	family  *family
	child   int // 0 once it has exited
}

func keep() error {
	orders := json.NewDecoder(os.NewFile(ordersDescriptor, "orders"))
	k := &keeper{reports: json.NewEncoder(os.NewFile(reportsDescriptor, "reports"))}
	if err := orders.Decode(&k.launch); err != nil {
		return err
	}
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	if err := k.start(); err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return k.reports.Encode(report{Errno: errno})
	}
	k.serve(orders, exits)
	return nil
}

func (k *keeper) start() error {
	files := []uintptr{0, 1, 2}
	for descriptor := ordersDescriptor; descriptor < firstChildDescriptor+k.Files; descriptor++ {
		syscall.CloseOnExec(descriptor)
		if descriptor >= firstChildDescriptor {
			files = append(files, uintptr(descriptor))
		}
	}
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	self, _ := describe(os.Getpid())
	k.family = newFamily(k.Mark, self.Started)
	k.family.remember(self)
	becomeKeeper()

	argv := strings.Split(string(k.Argv), "\x00")
	attributes := &syscall.ProcAttr{Env: os.Environ(), Files: files, Sys: &syscall.SysProcAttr{Setsid: !k.Foreground}}
	k.child, err = syscall.ForkExec(argv[0], argv, attributes)
	if err != nil {
		return err
	}

	// From here on the keeper must survive what ends its parent's group, and hold nothing of the child's.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	if k.Foreground {
		_, _ = syscall.Setsid() // it leads no group, so this cannot fail
	}
	for _, descriptor := range files {
		_ = unix.Dup2(null, int(descriptor)) // both are open
	}
	_ = os.Chdir("/")
	child, _ := describe(k.child)
	k.family.remember(child)
	_ = k.reports.Encode(report{Child: child}) // if nobody listens, the orders have ended too
	return nil
}

func (k *keeper) serve(orders *json.Decoder, exits <-chan os.Signal) {
	signals := make(chan syscall.Signal)
	go func() {
		defer close(signals)
		var next order
		for orders.Decode(&next) == nil {
			signals <- next.Signal
		}
	}()
	var forks forkWatch
	var overdue <-chan time.Time
	for signals != nil || k.child != 0 {
		select {
		case <-exits:
			childless := k.reap()
			if k.child == 0 && (k.Keep || childless && adoptsOrphans) {
				return
			}
		case <-forks.happened():
			members := k.family.look()
			if k.child == 0 && len(members) == 0 {
				return
			}
			forks.watch(k.child, members)
		case requested, open := <-signals:
			if open {
				k.signal(requested)
				continue
			}
			signals = nil
			k.signal(syscall.SIGTERM)
			k.signal(syscall.SIGCONT)
			overdue = time.After(lastWords)
		case <-overdue:
			k.signal(syscall.SIGKILL)
		}
	}
	if !k.Keep {
		k.family.end()
		k.reap()
	}
}

// signal cannot hit a stranger: the child's pid stays taken until reap has seen it exit.
func (k *keeper) signal(signal syscall.Signal) {
	if k.child == 0 {
		return
	}
	if k.Wrapped && signal != syscall.SIGKILL {
		k.signalWrapped(signal)
		return
	}
	target := -k.child
	if k.Foreground {
		target = k.child
	}
	_ = syscall.Kill(target, signal) // it may just have exited
}

// signalWrapped spares the wrapper, which would exit at once and leave the program no time to stop in good order.
func (k *keeper) signalWrapped(signal syscall.Signal) {
	for _, p := range processTable() {
		if p.Session == k.child && p.PID != k.child {
			p.signal(signal)
		}
	}
}

// reap collects the child and the adopted orphans that have exited, and reports whether none is left.
func (k *keeper) reap() (childless bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return errors.Is(err, syscall.ECHILD)
		}
		if pid == k.child {
			k.child = 0
			_ = k.reports.Encode(report{Status: status}) // if nobody listens, the orders have ended too
		}
	}
}
