// Package board shows what is running: as the rows of ps, and as a screen from which the runs can be steered.
package board

import (
	"context"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"perclst/lib/fault"
	"perclst/lib/live"
	"perclst/lib/render"
	"perclst/lib/run"
)

const (
	lookTime        = time.Second // between two looks at the runs
	framesPerSecond = 20          // each costs a little, even if nothing has changed
)

// mode says what the keys do.
type mode int

const (
	choosing mode = iota
	composing
	confirmingStop
	readingDiff
)

// board is the state of the screen.
type board struct {
	ctx      context.Context
	env      run.Env
	style    render.Style // its Width follows the terminal
	height   int
	diffView render.DiffView
	watcher  *live.Watcher
	failure  error

	runs    []live.Run
	chosen  live.Run // it outlasts its row, so that what is being typed never goes to another run
	mode    mode
	askedAt time.Time // for the confirmation of a stop
	draft   string
	notice  string
	output  output
	diff    []string
	scroll  int // lines back from the end of the output, or on from the start of the diff
}

// looked is what the watcher found.
type looked struct {
	runs []live.Run
	err  error
}

// Show takes over the terminal until the user quits or ctx ends.
func Show(ctx context.Context, env run.Env, style render.Style) error {
	if !style.Terminal || !render.IsTerminal(os.Stdin) || os.Getenv("TERM") == "dumb" {
		return fault.Errorf(fault.NoTerminal, "ps --watch needs a terminal").
			WithHint("from a script, use: perclst ps --format json")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	quits := make(chan os.Signal, 1) // left to Go, SIGQUIT would not give the terminal back
	signal.Notify(quits, syscall.SIGQUIT)
	defer signal.Stop(quits)

	b := &board{ctx: ctx, env: env, style: style, diffView: style.DiffView(env.Dir)}
	b.watcher = live.NewWatcher(env.Store, &fault.Log{Out: io.Discard}) // a warning would be written over the board
	b.take(b.look())
	if b.failure != nil {
		return b.failure
	}
	program := tea.NewProgram(b, tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))
	go func() {
		select {
		case <-quits:
			cancel(fault.Signalled(syscall.SIGQUIT))
		case <-ctx.Done():
		}
		program.Quit()
	}()
	_, err := program.Run()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	}
	return b.failure
}

func (b *board) look() looked {
	runs, err := b.watcher.Look()
	return looked{runs, err}
}

func (b *board) lookLater() tea.Cmd {
	return tea.Tick(lookTime, func(time.Time) tea.Msg { return b.look() })
}

// take puts new rows on the board, and stays with the chosen run wherever it is now.
func (b *board) take(found looked) {
	place := max(b.place(), 0)
	b.runs = found.runs
	b.failure = found.err
	switch moved := b.place(); {
	case moved >= 0:
		b.chosen = b.runs[moved]
	case b.mode == choosing:
		b.choose(place)
	}
}

// place is the row of the chosen run, or -1.
func (b *board) place() int {
	return slices.IndexFunc(b.runs, func(r live.Run) bool { return r.ID == b.chosen.ID })
}

func (b *board) choose(row int) {
	b.chosen = live.Run{}
	b.scroll = 0
	if len(b.runs) > 0 {
		b.chosen = b.runs[min(max(row, 0), len(b.runs)-1)]
	}
}

// Init is part of tea.Model.
func (b *board) Init() tea.Cmd { return b.lookLater() }

// Update is part of tea.Model.
func (b *board) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var next tea.Cmd
	switch m := message.(type) {
	case tea.WindowSizeMsg:
		b.resize(m.Width, m.Height)
	case looked:
		b.take(m)
		next = b.lookLater()
	case tea.KeyPressMsg:
		next = b.press(m)
	case tea.PasteMsg:
		if b.mode == composing {
			b.draft += m.Content
		}
	case outcome:
		b.report(m)
	}
	if b.failure != nil {
		return b, tea.Quit
	}
	b.output.update(b.chosen, b.style)
	b.scroll = max(0, min(b.scroll, len(b.page())-b.pageHeight()))
	return b, next
}

// resize takes a terminal that does not know its size for a usual one.
func (b *board) resize(width, height int) {
	if width <= 0 || height <= 0 {
		width, height = 80, 24
	}
	b.style.Width = width
	b.height = height
}
