package transcript

import "hash/maphash"

// id is the hash of a uuid or another identifier; 0 is none. At 64 bits, no store is large enough for two to collide.
type id uint64

var idSeed = maphash.MakeSeed()

func idOf(value raw) id {
	if len(value.Inner()) == 0 {
		return 0
	}
	return id(maphash.Bytes(idSeed, value.Inner()))
}

// numbering gives each distinct id a number, in the order that they come.
type numbering struct {
	numbers map[id]int
	next    int
}

// reset forgets all ids, and expects about n new ones.
func (l *numbering) reset(n int) { *l = numbering{numbers: make(map[id]int, n)} }

// add returns the number of an id. 0 gets a new one each time, and is never found.
func (l *numbering) add(name id) (number int, isNew bool) {
	if known, found := l.find(name); found {
		return known, false
	}
	number = l.next
	l.next++
	if name != 0 {
		l.numbers[name] = number
	}
	return number, true
}

// find returns the number of an id, or -1.
func (l *numbering) find(name id) (number int, found bool) {
	number, found = l.numbers[name]
	if !found {
		return -1, false
	}
	return number, true
}
