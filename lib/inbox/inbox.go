// Package inbox is how other processes reach a run: a private folder in which they leave orders and answers.
package inbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/jsonline"
)

const (
	pollTime      = 50 * time.Millisecond
	orderSuffix   = ".order"
	answerSuffix  = ".answer"
	receiptSuffix = ".receipt"
)

// Box is the folder of one run's inbox. It need not exist.
type Box string

func (b Box) path(name string) string { return filepath.Join(string(b), name) }

func (b Box) listenerPath() string { return b.path("listener") }

// put makes a letter appear whole. It fails with fs.ErrExist if there is one of that name.
func (b Box) put(name string, letter any) error {
	staged := b.path(rand.Text())
	defer os.Remove(staged)
	if err := disk.Create(staged, func(w io.Writer) error { return jsonline.Write(w, letter) }); err != nil {
		return err
	}
	return os.Link(staged, b.path(name))
}

// HasListener reports whether a live run takes the orders that are sent here.
func (b Box) HasListener() bool { return disk.HolderOf(b.listenerPath()) != nil }

// listenerPID is 0 if there is no listener.
func (b Box) listenerPID() int {
	if holder := disk.HolderOf(b.listenerPath()); holder != nil {
		return holder.PID
	}
	return 0
}

// Send leaves an order. Orders are taken in the order in which they were sent.
func (b Box) Send(order event.Control) error {
	return b.put(orderName(), order)
}

func orderName() string {
	return fmt.Sprintf("%020d-%s%s", time.Now().UnixNano(), rand.Text(), orderSuffix)
}

// Listen passes each order to obey, until stop is called. Orders that an earlier run left unread are dropped.
func (b Box) Listen(obey func(event.Control)) (stop func(), err error) {
	b.dropOrders()
	claim, err := disk.Acquire(b.listenerPath())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for pause(ctx) == nil {
			for _, order := range b.takeOrders() {
				obey(order)
			}
		}
	}()
	return func() {
		cancel()
		<-done
		_ = os.Remove(b.listenerPath()) // without its lock it means nothing
		claim.Release()
		b.dropOrders()
		_ = os.Remove(string(b)) // it stays while it holds answers
	}, nil
}

// dropOrders removes the orders, and tells those who wait for a receipt.
func (b Box) dropOrders() {
	for _, order := range b.takeOrders() {
		if order.Type == event.Send {
			b.Acknowledge(order.PromptID, ErrEnded)
		}
	}
}

// takeOrders removes the orders and returns those that can be read, oldest first.
func (b Box) takeOrders() []event.Control {
	entries, _ := os.ReadDir(string(b)) // it is absent until something is put there
	var orders []event.Control
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), orderSuffix) {
			continue
		}
		encoded, err := os.ReadFile(b.path(entry.Name()))
		if err != nil {
			continue
		}
		if err := os.Remove(b.path(entry.Name())); err != nil {
			continue // it would be obeyed again and again
		}
		var order event.Control
		if err := json.Unmarshal(encoded, &order); err == nil {
			orders = append(orders, order)
		}
	}
	return orders
}

// Answer leaves the decision on a question. It stays until gc, so that a second answer fails, with fs.ErrExist.
func (b Box) Answer(questionID string, decision event.Decision) error {
	return b.put(questionID+answerSuffix, decision)
}

// HasAnswer reports whether a question has been answered.
func (b Box) HasAnswer(questionID string) bool { return disk.Exists(b.path(questionID + answerSuffix)) }

// AwaitAnswer returns the decision on a question as soon as there is one.
func (b Box) AwaitAnswer(ctx context.Context, questionID string) (event.Decision, error) {
	for {
		encoded, err := os.ReadFile(b.path(questionID + answerSuffix))
		if err == nil {
			var decision event.Decision
			err := json.Unmarshal(encoded, &decision)
			return decision, err
		}
		if err := pause(ctx); err != nil {
			return event.Decision{}, err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollTime):
		return nil
	}
}
