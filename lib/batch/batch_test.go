package batch

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"
)

func TestALineKeepsItsOrderAndItsRoom(t *testing.T) {
	random, stop := rand.New(rand.NewPCG(1, 2)), errors.New("stop")
	for range 200 {
		count, failing := 1+random.IntN(40), random.IntN(80)
		var taken, used atomic.Int64
		var line Line[int]
		line = Line[int]{
			Workers: 1 + random.IntN(6), Room: 1 + random.IntN(8),
			Take: func() (int, bool) {
				n := int(taken.Add(1))
				if n > count || n-int(used.Load()) > line.Room {
					t.Errorf("took item %d of %d with %d used and room for %d", n, count, used.Load(), line.Room)
				}
				return n - 1, n == count
			},
			Work: func(i int) { time.Sleep(time.Duration(i%5/4) * time.Microsecond) },
			Use: func(i int) error {
				if i != int(used.Add(1))-1 {
					t.Errorf("item %d is out of order", i)
				}
				if i == failing {
					return stop
				}
				return nil
			},
		}
		if err := line.Run(); errors.Is(err, stop) != (failing < count) || int(used.Load()) != min(count, failing+1) {
			t.Fatalf("used %d of %d, failing at %d: %v", used.Load(), count, failing, err)
		}
	}
}

func TestOrderedStopsAtTheFirstError(t *testing.T) {
	bad, sum := errors.New("bad"), 0
	err := Ordered([]int{1, 2, 3, 4, 5}, func(n int) (int, error) {
		if n == 4 {
			return 0, bad
		}
		return n * n, nil
	}, func(_, square int) error {
		sum += square
		return nil
	})
	if !errors.Is(err, bad) || sum != 14 {
		t.Errorf("got %d, %v", sum, err)
	}
}
